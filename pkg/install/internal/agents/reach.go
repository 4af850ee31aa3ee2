package agents

import (
	"context"
	"errors"
	"net/url"

	"github.com/installer/installer/internal/nodeapi"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

// Cluster is both ways to a cluster whose API may be down.
type Cluster struct {
	API     *live.Cluster
	Answers bool
	Nodes   *nodeapi.Client
}

// Reach asks the API for the masters' addresses if it answers, and otherwise relies on its balancer and the given hosts.
func Reach(ctx context.Context, env *command.Env, store *asset.Store, masters ...string) (c Cluster, err error) {
	if !store.Has(graph.MetadataID) {
		return c, errors.New("this directory has no cluster")
	}
	kubeconfig, err := workdir.RecordedKubeconfig(env, store)
	if err != nil {
		return c, err
	}
	if c.API, err = live.Connect(env.Log, kubeconfig); err != nil {
		return c, err
	}
	server, err := url.Parse(c.API.Config.Host)
	if err != nil {
		return c, err
	}
	entries := append([]string{server.Hostname()}, masters...)
	restore, err := workdir.ReadRestore(store)
	if err != nil {
		return c, err
	}
	for _, node := range restore.Nodes {
		if node.Master {
			entries = append(entries, node.Address.String())
		}
	}
	if c.Answers = c.API.Answers(ctx); c.Answers {
		if entries, err = c.API.NodeAPIEntries(ctx); err != nil {
			return c, exit.Cluster.Wrap(err)
		}
	}
	c.Nodes, err = At(env, entries...)
	return c, err
}
