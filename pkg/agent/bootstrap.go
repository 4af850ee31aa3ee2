package agent

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os/exec"
	"slices"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/components"
	"github.com/installer/installer/pkg/agent/internal/configserver"
	"github.com/installer/installer/pkg/agent/internal/handover"
	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// drainTime lets balancers see the failing health check before the port closes.
// One that is slower sends its clients to a closed port, and they try again.
const drainTime = time.Second

// Bootstrap serves the first machines, and returns when the masters can do without it.
func Bootstrap(ctx context.Context, log logrus.FieldLogger) error {
	m, err := identify(ctx, log)
	if err != nil {
		return err
	}
	work, err := readJSON[api.BootstrapConfig](api.BootstrapConfigFile)
	if err != nil {
		return err
	}
	if err := renewCertificates(api.PKIDir, []ownCertificate{agentClient, etcdClient}, time.Now()); err != nil {
		return err
	}
	master := slices.IndexFunc(work.Pools, func(p api.Pool) bool { return p.Name == api.MasterPool })
	if master < 0 {
		return errors.New(api.BootstrapConfigFile + " has no master pool")
	}
	registry, err := members.NewRegistry(log, membersFile, work.Pools[master].Replicas)
	if err != nil {
		return err
	}

	// Once the member list is frozen, the masters' token stops working.
	closed := slices.Clone(work.Pools)
	closed[master] = closed[master].Spent()
	server, listener, err := m.configServer(ctx, func() []api.Pool {
		if registry.Frozen() != nil {
			return closed
		}
		return work.Pools
	})
	if err != nil {
		return err
	}
	server.Register, server.Bootstrap = registry, m.self.Address
	if server.Masters, err = pki.Etcd.Pool(api.PKIDir); err != nil {
		return err
	}
	restoring := len(work.Manifests) == 0
	if restoring {
		masters, err := revision.Revision(work.Pools[master].Config).Agent()
		if server.ReleaseToken = masters.Token; err != nil {
			return err
		}
	}
	transfer, err := m.handover(api.BootstrapConfig{Pools: closed, Manifests: work.Manifests})
	if err != nil {
		return err
	}
	server.Progress, server.Fault = m.progress(server, registry, transfer), saveFault

	serving, stop := context.WithCancel(ctx)
	defer stop()
	group, serving := errgroup.WithContext(serving)
	group.Go(func() error { return server.Serve(serving, listener) })
	group.Go(func() error { return m.acceptBalanced(serving) })
	group.Go(func() error {
		if err := m.fetchRelease(serving); err != nil {
			return err
		}
		if restoring {
			return serveRestore(serving, log, registry)
		}
		if err := transfer.Run(serving, registry.Frozen); err != nil {
			return err
		}
		server.Drain()
		loop.Sleep(serving, drainTime)
		stop()
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return transfer.Signal(ctx)
}

// serveRestore hands nothing over. Once the masters have registered it closes the node API, so that a balancer leads the installer to them.
func serveRestore(ctx context.Context, log logrus.FieldLogger, registry *members.Registry) error {
	err := loop.Until(ctx, log, "Waiting for the masters", func(ctx context.Context) error {
		if registry.Frozen() == nil {
			return errors.New("not every master has registered")
		}
		return host.Run(exec.CommandContext(ctx, "systemctl", "stop", "cluster-journal.socket", "cluster-journal.service"))
	})
	<-ctx.Done()
	return errors.Join(err, context.Cause(ctx))
}

// fetchRelease gets all that the other machines will ask for.
func (m machine) fetchRelease(ctx context.Context) error {
	server := configserver.NewClient(m.config.ReleaseURL, "", nil)
	store := components.Store{Log: m.log, Dir: api.ReleaseDir, Download: func(ctx context.Context, c api.Component) (io.ReadCloser, error) {
		return server.Get(ctx, c.File)
	}}
	wanted := m.config.Release.For(api.ForNodes, api.ForMasters)
	staged, err := readJSON[api.StagedRelease](api.StagedReleaseFile)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return store.Install(ctx, wanted)
	case err != nil:
		return err
	}
	return store.FetchBundle(ctx, wanted, func(ctx context.Context) (io.ReadCloser, error) { return configserver.OpenBundle(ctx, staged) })
}

func (m machine) handover(work api.BootstrapConfig) (*handover.Handover, error) {
	client, err := kube.ConnectWith(m.directDialer(), m.internalURL(api.APIPort), agentTLS())
	if err != nil {
		return nil, err
	}
	endpoints, err := probe.NewEndpoints(m.config, api.PKIDir, etcdClient.path(api.PKIDir))
	return &handover.Handover{Log: m.log, Client: client, Endpoints: endpoints, Work: work}, err
}
