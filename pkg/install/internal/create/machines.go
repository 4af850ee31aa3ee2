package create

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/destroy"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/release"
)

// startEvery is how soon a machine that stops during a run is started again.
const startEvery = 5 * time.Second

// machineSet is the cluster's machines on a platform that makes them. It is a rollout.Machines.
type machineSet struct {
	run         *clusterRun
	provisioner platform.Provisioner
	// manager is nil on a platform that can only make a whole cluster.
	manager platform.MachineManager
	// masters is nil on a platform whose masters cannot change.
	masters platform.MasterManager
	// before is the machines as the last run left them.
	before graph.Fleet
	// found is the last listing, until a machine is made or deleted.
	found *plan.Fleet

	// mu keeps a start in the background apart from all else that the platform does.
	mu      sync.Mutex
	cluster platform.Cluster
}

func newMachineSet(c *clusterRun, provisioner platform.Provisioner) *machineSet {
	manager, _ := provisioner.(platform.MachineManager)
	masters, _ := provisioner.(platform.MasterManager)
	return &machineSet{run: c, provisioner: provisioner, manager: manager, masters: masters, cluster: platform.Cluster{
		Dir:           c.Dir.Path,
		Config:        &c.Outside.Config,
		Site:          c.Site.Value().Site,
		Metadata:      c.Metadata.Value(),
		Machines:      c.Fleet.Value().Machines,
		Sets:          c.Fleet.Value().Sets,
		OSImage:       c.Setting("OS_IMAGE_OVERRIDE"),
		FetchRelease:  c.Enabled("FETCH_RELEASE"),
		BootstrapGone: c.bootstrapped,
	}}
}

// checkEdits refuses a change of the machines that the platform cannot delete.
func (m *machineSet) checkEdits() (err error) {
	c := m.run
	if !c.store.Sealed() {
		return nil
	}
	if m.before, err = c.ReadFleet(c.pending.Before, m.cluster.Metadata.InfraID, c.store.LastFiles(graph.MachinesID)); err != nil {
		return err
	}
	var refused []string
	for _, pair := range [][2][]api.Machine{{m.before.Machines, m.cluster.Machines}, {m.cluster.Machines, m.before.Machines}} {
		for _, machine := range pair[0] {
			fixed := machine.Pool == api.MasterPool && m.masters == nil || m.manager == nil
			if fixed && !slices.ContainsFunc(pair[1], func(other api.Machine) bool { return reflect.DeepEqual(machine, other) }) {
				refused = append(refused, "the "+machine.Pool+" "+machine.Name)
			}
		}
	}
	if refused == nil {
		return nil
	}
	err = refusal(slices.Compact(slices.Sorted(slices.Values(refused))))
	if c.pending.Fields != nil {
		return exit.Config.Wrap(fmt.Errorf("%w\nYou edited, in %s: %s", err, installconfig.FileName, output.Summarize(c.pending.Fields)))
	}
	return err
}

func (m *machineSet) setRelease(keys pki.Keys, own *release.Release, nodes api.Release) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cluster.Keys, m.cluster.Release, m.cluster.NodeRelease = keys, own, nodes
}

// markBootstrapGone keeps Provision from making the bootstrap machine again.
func (m *machineSet) markBootstrapGone() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cluster.BootstrapGone = true
}

func (m *machineSet) Survey(ctx context.Context) (plan.Fleet, error) {
	_, grouped := m.provisioner.(platform.Grouper)
	fleet := plan.Fleet{
		Wanted: m.run.Fleet.Value(), Before: m.before, Last: m.run.lastChange(), Grouped: grouped, TakeOver: m.run.TakeOver,
		Spare: m.run.Metadata.Value().InfraID + "-" + api.MasterPool + "-spare", Named: m.run.Replace,
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.manager == nil {
		for _, machine := range m.cluster.Machines {
			fleet.Found, fleet.Grouped = append(fleet.Found, platform.Machine{Name: machine.Name, Running: true}), false
		}
		return fleet, nil
	}
	var err error
	if fleet.Found, err = m.manager.Machines(ctx, m.cluster); err == nil {
		m.found = &fleet
		m.offerMasters(m.run.cluster)
	}
	return fleet, err
}

// offerMasters lets a client outlive the one machine that the kubeconfig dials.
func (m *machineSet) offerMasters(cluster *live.Cluster) {
	if _, direct := m.provisioner.(platform.Unbalanced); direct && cluster != nil && m.found != nil {
		cluster.FallBackOn(m.found.MasterAddresses())
	}
}

// latest is Survey without a second listing.
func (m *machineSet) latest(ctx context.Context) (plan.Fleet, error) {
	if m.found != nil && !m.run.restarted {
		return *m.found, nil
	}
	return m.Survey(ctx)
}

func (m *machineSet) Provision(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.provision(ctx, m.cluster)
}

// provisionExisting is Provision for the cluster as the last run left it, less the machines that do not exist.
func (m *machineSet) provisionExisting(ctx context.Context, fleet plan.Fleet) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	cluster, workers := m.cluster, fleet.ExistingWorkers()
	cluster.Config, cluster.Machines, cluster.Sets = m.run.pending.Before, append(fleet.DescribeMasters(), workers.Machines...), workers.Sets
	return m.provision(ctx, cluster)
}

func (m *machineSet) provision(ctx context.Context, cluster platform.Cluster) error {
	m.found = nil
	made, err := m.provisioner.Provision(ctx, cluster)
	workdir.Tidy(m.run.Env)
	if err != nil && !m.cluster.BootstrapGone {
		err = fmt.Errorf("%w\nRun `create cluster` again to resume, or `destroy cluster` to remove what was made", err)
	}
	if err != nil {
		return exit.Infrastructure.Wrap(err)
	}
	return workdir.RecordOutputs(m.run.Env, m.run.store, made)
}

func (m *machineSet) upgradeGateway(ctx context.Context) error {
	m.mu.Lock()
	m.cluster.Upgrading = true
	m.mu.Unlock()
	return m.Provision(ctx)
}

func (m *machineSet) Delete(ctx context.Context, worker platform.Machine) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.found = nil
	if err := m.manager.DeleteWorker(ctx, m.cluster, worker); err != nil {
		return exit.Infrastructure.Wrap(fmt.Errorf("deleting %s: %w", worker.Name, err))
	}
	m.cluster.LeaveOff = workdir.Without(m.cluster.LeaveOff, worker.Name)
	return nil
}

// Start reports whether any machine was off.
func (m *machineSet) Start(ctx context.Context) (bool, error) {
	if m.manager == nil {
		return false, nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	started, err := m.manager.Start(ctx, m.cluster)
	if started != nil {
		m.run.Log.Infof("Started the machines that were off: %s", output.Summarize(started))
	}
	return started != nil, err
}

// keepRunning starts the machines that stop, and says once each why others are not made, until stop is called.
func (m *machineSet) keepRunning(ctx context.Context) (stop func()) {
	said := map[string]bool{}
	return repeat(ctx, startEvery, func(ctx context.Context) bool {
		if _, err := m.Start(ctx); err != nil && ctx.Err() == nil {
			m.run.Log.Debugf("Looking for machines that have stopped: %v", err)
		}
		for _, failure := range m.launchFailures(ctx) {
			if !said[failure] {
				m.run.Log.Warn(failure)
			}
			said[failure] = true
		}
		return true
	})
}

func (m *machineSet) launchFailures(ctx context.Context) []string {
	reporter, ok := m.provisioner.(platform.LaunchReporter)
	if !ok {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	failures, err := reporter.LaunchFailures(ctx, m.cluster)
	if err != nil && ctx.Err() == nil {
		m.run.Log.Debugf("Asking why machines are missing: %v", err)
	}
	return failures
}

func (m *machineSet) removeBootstrap(ctx context.Context) error {
	c := m.run
	m.mu.Lock()
	defer m.mu.Unlock()
	list := destroy.BootstrapOnly(destroy.Resources(m.provisioner, m.cluster.Metadata))
	left, err := list(ctx)
	switch {
	case err != nil:
		return err
	case len(left) == 0:
		return workdir.ForgetBootstrap(c.Env)
	case c.Enabled("PRESERVE_BOOTSTRAP"):
		c.Log.Warnf("%sPRESERVE_BOOTSTRAP is set: the bootstrap machine stays, with the cluster's keys, until you run `destroy bootstrap`", command.SettingPrefix)
		return nil
	}
	c.Log.Info("Destroying the bootstrap resources...")
	defer c.Lap("removing bootstrap")
	ctx, cancel := c.Limit(ctx, stepTimeout)
	defer cancel()
	if err := platform.Destroy(ctx, c.Log, list); err != nil {
		return err
	}
	return workdir.ForgetBootstrap(c.Env)
}
