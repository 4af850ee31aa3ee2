package create

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"

	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/vincent-petithory/dataurl"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

// BootMasters makes every master again, with a bootstrap machine to give them their config. They start no etcd until they have data.
func (m Machines) BootMasters(ctx context.Context, token string) error {
	c := m.run
	if err := errors.Join(c.loadRelease(ctx), c.resolveFiles(ctx)); err != nil {
		return err
	}
	bootstrap, master := path.Join(api.WorkFolder, graph.BootstrapFile), path.Join(api.WorkFolder, masterFile)
	waiting, err := c.waitingMaster(token)
	if err != nil {
		return err
	}
	if err := errors.Join(c.Dir.WriteFile(master, waiting), c.writeRestoringBootstrap(ctx, bootstrap, token)); err != nil {
		return err
	}
	if c.machines == nil {
		c.Log.Warnf("Boot a bootstrap machine from %s and %d masters from %s, behind your balancer as for an install. Leave the old masters off",
			c.Dir.Join(bootstrap), c.Fleet.Value().Pools[0].Replicas, c.Dir.Join(master))
		return nil
	}
	return c.machines.provisionMasters(ctx)
}

// waitingMaster is master.ign for a machine that behaves as if it had lost its data.
func (c *clusterRun) waitingMaster(token string) ([]byte, error) {
	pointer, err := c.masterConfig(token)
	if err != nil {
		return nil, err
	}
	var config types.Config
	config.Ignition.Version = types.MaxVersion.String()
	config.Ignition.Config.Merge = []types.Resource{{Source: new(dataurl.EncodeBytes(pointer))}}
	config.Storage.Files = []types.File{{Node: types.Node{Path: revision.HadDataFile}}}
	return json.Marshal(config)
}

func (c *clusterRun) writeRestoringBootstrap(ctx context.Context, name, token string) error {
	cluster := c.IgnitionCluster()
	opened, err := c.Outside.Release.OpenAs(ctx, cluster.Release)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(c.Dir.Join(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(ignition.RestoringBootstrap(file, cluster, token, opened.Open), file.Close(), c.Dir.Give(name))
}

// provisionMasters makes no worker, since the restored data may have a Node of its name.
func (m *machineSet) provisionMasters(ctx context.Context) error {
	fleet, err := m.Survey(ctx)
	if err != nil {
		return exit.Infrastructure.Wrap(err)
	}
	for _, master := range fleet.FoundMasters() {
		if master.DiskLost {
			if err := m.DeleteMaster(ctx, master); err != nil {
				return err
			}
		}
	}
	cluster, workers := m.cluster, fleet.ExistingWorkers()
	cluster.Machines, cluster.Sets = append(fleet.WantedMasters(), workers.Machines...), workers.Sets
	cluster.BootstrapGone, cluster.Restoring = false, true
	left, err := m.provisioner.Resources(ctx, cluster.Metadata)
	if err == nil && len(left) == 0 {
		if err = workdir.ForgetInfrastructure(m.run.Env, m.run.store); err == nil && !m.run.Enabled("SKIP_PREFLIGHT_VALIDATIONS") {
			err = m.provisioner.Check(ctx, cluster)
		}
	}
	if err != nil {
		return exit.Infrastructure.Wrap(err)
	}
	return m.provision(ctx, cluster)
}

// RemoveBootstrap follows BootMasters, once the masters answer.
func (m Machines) RemoveBootstrap(ctx context.Context) error {
	workdir.Tidy(m.run.Env)
	if m.run.machines == nil {
		m.run.Log.Warn("The masters have their config. Remove the bootstrap machine, and wipe its disk")
	}
	return m.run.removeBootstrap(ctx)
}
