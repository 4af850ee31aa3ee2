package agent

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/netip"
	"slices"
	"time"

	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/pkg/agent/internal/components"
	"github.com/installer/installer/pkg/agent/internal/configserver"
	"github.com/installer/installer/pkg/agent/internal/handover"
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
	if err := renewLeaves(api.PKIDir, []leaf{agentClient, etcdClient}, time.Now()); err != nil {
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

	// Freezing the member list spends the master token.
	open, spent := slices.Clone(work.Pools), slices.Clone(work.Pools)
	spent[master] = spent[master].Spent()
	if open[master].Config, err = withBootstrapAddress(open[master].Config, m.self.Address); err != nil {
		return err
	}
	server, listener, err := m.configServer(ctx, func() []api.Pool {
		if registry.Frozen() != nil {
			return spent
		}
		return open
	})
	if err != nil {
		return err
	}
	server.Register = registry
	if server.Masters, err = pki.Etcd.Pool(api.PKIDir); err != nil {
		return err
	}
	heir, err := m.handover(api.BootstrapConfig{Pools: spent, Manifests: work.Manifests})
	if err != nil {
		return err
	}
	server.Progress = m.progress(server, registry, heir)

	serving, stop := context.WithCancel(ctx)
	defer stop()
	group, serving := errgroup.WithContext(serving)
	group.Go(func() error { return server.Serve(serving, listener) })
	group.Go(func() error {
		if err := m.fetchRelease(serving); err != nil {
			return err
		}
		if err := heir.Run(serving, registry.Frozen); err != nil {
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
	return heir.Signal(ctx)
}

// fetchRelease gets all that the other machines will ask for.
func (m machine) fetchRelease(ctx context.Context) error {
	store := components.Store{Log: m.log, Dir: api.ReleaseDir, Download: configserver.NewClient(m.config.ReleaseURL, "", nil).Get}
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
	client, err := connectAsAgent(m.internalURL(api.APIPort))
	if err != nil {
		return nil, err
	}
	endpoints, err := probe.NewEndpoints(m.config, api.PKIDir, etcdClient.path(api.PKIDir))
	return &handover.Handover{Log: m.log, Client: client, Endpoints: endpoints, Work: work}, err
}

// withBootstrapAddress tells a master where to register: api-int may lead to another master.
func withBootstrapAddress(config []byte, address netip.Addr) ([]byte, error) {
	var parsed types.Config
	if err := json.Unmarshal(config, &parsed); err != nil {
		return nil, err
	}
	source := "data:;base64," + base64.StdEncoding.EncodeToString([]byte(address.String()))
	parsed.Storage.Files = append(parsed.Storage.Files, types.File{
		Node:          types.Node{Path: api.BootstrapAddressFile, Overwrite: new(true)},
		FileEmbedded1: types.FileEmbedded1{Contents: types.Resource{Source: &source}},
	})
	return json.Marshal(parsed)
}
