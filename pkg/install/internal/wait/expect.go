package wait

import (
	"context"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/gather"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/watch"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/pkg/platform"
)

// Expect returns as much as it could learn, which is nothing in a directory with only a kubeconfig.
func Expect(env *command.Env) (cluster watch.Cluster, err error) {
	store, err := asset.Read(env.Dir)
	if err != nil || !store.Has(graph.MetadataID) {
		return cluster, err
	}
	config, err := workdir.RecordedConfig(store)
	if err != nil {
		return cluster, err
	}
	p, err := env.Platform(config.Platform.Name())
	if err != nil {
		return cluster, err
	}
	if cluster.ConfigServer, err = configServerOf(store, config); err != nil {
		return cluster, err
	}
	cluster.Fault = func(ctx context.Context) string { return gather.Fault(ctx, env) }
	if server, ok := p.(platform.BootServer); ok {
		cluster.Machines = func() []api.Expected { return server.Hosts(env.Dir, config) }
		return cluster, nil
	}
	cluster.ConfigServer.Private = true
	made, err := madeMachines(store, config, p)
	cluster.Machines = func() []api.Expected { return made }
	return cluster, err
}

func configServerOf(store *asset.Store, config *installconfig.Config) (watch.ConfigServer, error) {
	keys, err := asset.Recall[pki.Keys](store, graph.KeysID)
	if err != nil {
		return watch.ConfigServer{}, err
	}
	// Unlike the masters' token, this one is never spent.
	roles, err := asset.Recall[graph.Tokens](store, graph.TokensID)
	return watch.ConfigServer{Name: "api-int." + config.ClusterDomain(), CA: keys.Authorities[pki.Root].Cert, Token: roles[graph.WorkerPool]}, err
}

// madeMachines reads the machines from the manifests that they were made from.
func madeMachines(store *asset.Store, config *installconfig.Config, p platform.Platform) ([]api.Expected, error) {
	objects, err := graph.ParseAll(store.LastFiles(graph.MachinesID))
	if err != nil {
		return nil, err
	}
	id, err := asset.Recall[graph.Identity](store, graph.IdentityID)
	if err != nil {
		return nil, err
	}
	made, _, err := machines.Read(objects, config, id.InfraID, graph.SpecCheck(p, config))
	var expected []api.Expected
	for _, machine := range made {
		expected = append(expected, api.Expected{Name: machine.Name, Pool: machine.Pool})
	}
	return expected, err
}
