package status

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/prometheus"
	"github.com/installer/installer/pkg/install/internal/watch"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

const statusTimeout = 5 * time.Second

// survey asks the platform, the API and the nodes at the same time, so that one which is silent hides no other.
func (s *Report) survey(ctx context.Context, env *command.Env, store *asset.Store, t workdir.Target, earlier Report) error {
	ctx, cancel := env.Limit(ctx, statusTimeout)
	defer cancel()
	var asking sync.WaitGroup
	defer asking.Wait()
	asking.Go(func() {
		if s.machinesAsked = time.Now(); len(earlier.Machines) > 0 && earlier.InfraID == s.InfraID && time.Since(earlier.machinesAsked) < 15*time.Second {
			s.Machines, s.machinesListed, s.machinesAsked = earlier.Machines, true, earlier.machinesAsked
			return
		}
		machines, err := listMachines(ctx, env, store, t)
		if err != nil {
			s.MachinesUnknown = err.Error()
		}
		s.Machines, s.machinesListed = append(s.Machines, machines...), machines != nil
	})
	// Until the installer has made machines there is no one to ask, unless the user or a copy of the directory made them.
	if !store.Sealed() && store.Exists() && t.Platform != "" {
		if asking.Wait(); len(s.Machines) == 0 {
			return nil
		}
	}
	var kubeconfig []byte
	var err error
	switch {
	case env.Dir.Has(graph.KubeconfigFile):
		kubeconfig, err = workdir.Kubeconfig(env)
	case t.Platform != "" && store.Has(graph.KeysID) && !store.Has(graph.MetadataID):
		kubeconfig, err = workdir.EarlyKubeconfig(store)
	}
	if kubeconfig == nil || err != nil {
		return err
	}
	asking.Go(func() { s.Conditions = append(s.Conditions, watch.Conditions(ctx, kubeconfig)...) })
	config, err := watch.Config(kubeconfig)
	if err != nil {
		return nil //nolint:nilerr // the first condition says so
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	known, err := workdir.ReadAddresses(env)
	s.Addresses = addresses{API: config.Host, Endpoint: known.Endpoint}
	if recorded, err := workdir.RecordedConfig(store); store.Has(graph.MetadataID) && err == nil {
		s.Addresses.Domain = recorded.ClusterDomain()
		s.Monitoring = slices.Contains(recorded.Addons, api.MonitoringAddon)
	}
	if s.Monitoring {
		asking.Go(func() { s.readAlerts(ctx, prometheus.New(config, client)) })
	}

	asking.Go(func() { s.progress = readProgress(ctx, config, client) })
	asking.Go(func() {
		if cluster, err := live.Connect(env.Log, kubeconfig); err == nil {
			masters, _ := cluster.Expiries(ctx) // there are none until a master is up
			s.Certificates = append(s.Certificates, masters...)
			s.LastBackup = cluster.LastBackup(ctx)
		}
	})
	asking.Go(func() {
		// A balancer with no backend holds a request, and the agents need the rest of the time.
		deadline, _ := ctx.Deadline()
		listing, cancel := context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
		var nodes []Node
		nodes, s.agentsAnswer = askAgents(ctx, env, listNodes(listing, client))
		s.Nodes = append(s.Nodes, nodes...)
	})
	return err
}

func (s *Report) readAlerts(ctx context.Context, client prometheus.Client) {
	defer client.Transport.CloseIdleConnections()
	var err error
	if s.Alerts, err = client.Firing(ctx); err != nil {
		s.AlertsUnknown = err.Error()
	}
}
