package agent

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/installer/installer/pkg/agent/internal/catchup"
	"github.com/installer/installer/pkg/agent/internal/configserver"
	"github.com/installer/installer/pkg/agent/internal/converge"
	"github.com/installer/installer/pkg/agent/internal/etcd"
	"github.com/installer/installer/pkg/agent/internal/invitation"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/agent/internal/nodeserver"
	"github.com/installer/installer/pkg/agent/internal/operator"
	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/agent/internal/roster"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// runControlPlane starts etcd and the control plane, closes apiReady, and does a master's share of the cluster's work.
func (m machine) runControlPlane(ctx context.Context, apiReady chan<- struct{}) error {
	own := converge.Node{Log: m.log}
	if own.Removed() {
		m.log.Error("This machine was a master, and the cluster has removed it. It starts nothing, and can be wiped")
		<-ctx.Done()
		return context.Cause(ctx)
	}
	saved, err := m.joinMasters(ctx)
	if err != nil {
		return err
	}
	masters, err := roster.New(m.log, membersFile, m.self, saved)
	if err != nil {
		return err
	}
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return masters.Follow(running) })
	// Before the API servers, which may not start while etcd refuses writes.
	group.Go(func() error {
		return masters.Run(running, func(ctx context.Context, all members.List) error { return etcd.KeepRoom(ctx, m.log, all) })
	})
	group.Go(func() error { return m.serveAsMaster(running, saved, masters, apiReady) })
	if err = group.Wait(); errors.Is(err, roster.ErrRemoved) {
		err = errors.Join(err, own.Retire(ctx))
	}
	return err
}

func (m machine) serveAsMaster(ctx context.Context, saved members.List, masters *roster.Roster, apiReady chan<- struct{}) error {
	endpoints, err := probe.NewEndpoints(m.config, api.PKIDir, etcdClient.path(api.PKIDir))
	if err != nil {
		return err
	}
	if err := m.startControlPlane(ctx, saved, endpoints); err != nil {
		return err
	}
	close(apiReady)

	client, err := connectAsAgent(api.BalancedAPI)
	if err != nil {
		return err
	}
	poolsChanged := make(chan struct{}, 1)
	pools, err := client.WatchPools(ctx, poolsChanged)
	if err != nil {
		return err
	}
	kubelets, err := pki.KubeletSigner.ClientConfig(api.PKIDir, "")
	if err != nil {
		return err
	}
	server, listener, err := m.configServer(ctx, pools)
	if err != nil {
		return err
	}
	invitations := invitation.Keeper{MembersFile: membersFile}
	server.Register, server.Bootstrap, server.ReleaseToken = invitations, m.self.Address, m.config.Token
	server.Fault = client.RecordFault
	server.Invited = &configserver.Invited{Invitations: invitations, Revision: converge.Node{}.Current}
	if server.Masters, err = pki.Etcd.Pool(api.PKIDir); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return server.Serve(ctx, listener) })
	group.Go(func() error { return serveEtcdMetrics(ctx, client) })
	group.Go(func() error { return nodeserver.KeepNodes(ctx, m.log, client) })
	group.Go(func() error {
		return loop.Keep(ctx, m.log, "Noting the pools' components", time.Hour, poolsChanged, func(context.Context) error {
			return converge.Node{Log: m.log}.KeepForWorkers(pools())
		})
	})
	group.Go(func() error {
		return masters.Run(ctx, func(ctx context.Context, all members.List) error {
			return converge.Node{Log: m.log}.Follow(ctx, &catchup.Master{Self: m.self.Name, Masters: all, Pools: pools})
		})
	})
	group.Go(func() error {
		return etcd.KeepSnapshots(ctx, m.log, m.self.Name, func(ctx context.Context) error {
			if pools() == nil {
				return errors.New("the cluster has no pools, so etcd may have lost its data")
			}
			return endpoints.Etcd.Check(ctx, m.self.Address)
		})
	})
	group.Go(func() error { return m.keepCertificates(ctx, client) })
	group.Go(func() error {
		return masters.Run(ctx, func(ctx context.Context, all members.List) error {
			return operator.Operator{
				Log: m.log, Client: client, Config: m.config, Self: m.self.Name, Masters: all,
				Endpoints: endpoints, Kubelets: kubelets,
			}.Run(ctx)
		})
	})
	return group.Wait()
}

func connectAsAgent(server string) (kube.Client, error) { return kube.Connect(server, agentTLS()) }

func agentTLS() rest.TLSClientConfig {
	pair := agentClient.path(api.PKIDir)
	return rest.TLSClientConfig{CAFile: pki.APIServing.CertFile(api.PKIDir), CertFile: pair, KeyFile: pair}
}
