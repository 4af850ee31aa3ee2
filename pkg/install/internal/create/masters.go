package create

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/pkg/platform"
)

const (
	masterFile = api.MasterPool + graph.IgnitionSuffix
	// askEvery is how soon a wait ends when a master's data is gone.
	askEvery      = 3 * time.Second
	restoreAdvice = "Run `restore cluster --from FILE`, with a backup or with a snapshot that `status` lists"
)

// masterConfig is master.ign, with the user's edits and another token.
func (c *clusterRun) masterConfig(token string) ([]byte, error) {
	files, spent := c.Pointers.Value(), []byte(c.Tokens.Value()[api.MasterPool])
	config := files[slices.IndexFunc(files, func(f api.File) bool { return f.Path == masterFile })].Data
	if !bytes.Contains(config, spent) {
		return nil, errors.New(masterFile + " was edited and does not have the masters' token, so no file for a new master can be made from it")
	}
	return bytes.ReplaceAll(config, spent, []byte(token)), nil
}

// writeMasterConfig writes that where platform.IgnitionFile prefers it.
func (c *clusterRun) writeMasterConfig(token string) (string, error) {
	config, err := c.masterConfig(token)
	if err != nil {
		return "", err
	}
	name := path.Join(api.WorkFolder, masterFile)
	return c.Dir.Join(name), c.Dir.WriteFile(name, config)
}

// AddMaster makes no other master that is missing, since the invitation is for one.
func (m *machineSet) AddMaster(ctx context.Context, name string) error {
	fleet, err := m.Survey(ctx)
	if err != nil {
		return exit.Infrastructure.Wrap(err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	cluster := m.cluster
	workers := slices.DeleteFunc(slices.Clone(cluster.Machines), func(m api.Machine) bool { return m.Pool == api.MasterPool })
	cluster.Machines = append(fleet.DescribeMasters(name), workers...)
	return m.provision(ctx, cluster)
}

func (m *machineSet) DeleteMaster(ctx context.Context, master platform.Machine) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.found = nil
	if err := m.masters.DeleteMaster(ctx, m.cluster, master); err != nil {
		return exit.Infrastructure.Wrap(fmt.Errorf("deleting %s: %w", master.Name, err))
	}
	m.cluster.LeaveOff = workdir.Without(m.cluster.LeaveOff, master.Name)
	return nil
}

// checkQuorum is for an API that does not answer, and never will.
func (c *clusterRun) checkQuorum(ctx context.Context) error {
	if c.machines == nil || !c.bootstrapped {
		return nil
	}
	fleet, err := c.machines.latest(ctx)
	if err != nil || fleet.CanSpare(nil) {
		return exit.Infrastructure.Wrap(err)
	}
	return exit.Cluster.Wrap(fmt.Errorf("etcd has lost its quorum, as the machine or the disk of %s is gone. %s", strings.Join(fleet.LostMasters(), " and "), restoreAdvice))
}

// watchData ends the run when masters have lost etcd's data, until stop is called. Unless one is enough, it is so only for a lost quorum.
func (c *clusterRun) watchData(ctx context.Context, oneIsEnough bool) (stop func()) {
	keys, keysErr := asset.Recall[pki.Keys](c.store, graph.KeysID)
	server, err := url.Parse(c.cluster.Config.Host)
	if !c.bootstrapped || keysErr != nil || err != nil {
		return func() {}
	}
	agents, err := c.DialNodes(keys, []string{server.Hostname()})
	if err != nil {
		return func() {} // the first release's agents cannot be asked
	}
	return repeat(ctx, askEvery, func(ctx context.Context) bool {
		switch lost, masters := lostData(ctx, agents); {
		case lost != nil && masters-len(lost) <= masters/2:
			c.abort(exit.Cluster.Wrap(fmt.Errorf("etcd has lost its quorum, as its data is gone on %s. %s", strings.Join(lost, " and "), restoreAdvice)))
		case lost != nil && oneIsEnough:
			c.abort(exit.Cluster.Wrap(fmt.Errorf("etcd's data is gone on %s. Run `replace machine %s`", strings.Join(lost, " and "), strings.Join(lost, " "))))
		}
		return true
	})
}

func lostData(ctx context.Context, agents plan.NodeAPI) (lost []string, masters int) {
	peers, _ := agents.Peers(ctx) // the wait reports masters that do not answer
	for _, peer := range peers {
		if peer.Master {
			masters++
			if state, _ := agents.State(ctx, peer); state.DataLost {
				lost = append(lost, peer.Name)
			}
		}
	}
	return lost, masters
}

// keepSnapshot leaves one on a master whenever the directory gets one. That one is enough for the upgrade to go on.
func (c *clusterRun) keepSnapshot(ctx context.Context) error {
	if c.step.record.Running != workdir.UpgradeCommand || c.step.record.Snapshot != "" {
		return nil
	}
	ctx, cancel := c.Limit(ctx, stepTimeout)
	defer cancel()
	if err := c.fromAnyMaster(ctx, func(master live.Node) error { return c.survey.Agents.KeepSnapshot(ctx, master.Peer()) }); err != nil {
		c.Log.Warnf("No master keeps a snapshot from before this upgrade: %v", err)
	}
	return nil
}
