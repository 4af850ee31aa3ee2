package agent

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/installer/installer/pkg/agent/internal/balancer"
	"github.com/installer/installer/pkg/agent/internal/catchup"
	"github.com/installer/installer/pkg/agent/internal/configserver"
	"github.com/installer/installer/pkg/agent/internal/converge"
	"github.com/installer/installer/pkg/agent/internal/etcd"
	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/agent/internal/nodeserver"
	"github.com/installer/installer/pkg/agent/internal/operator"
	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// runControlPlane starts etcd and the control plane, closes apiReady, and does a master's share of the cluster's work.
func (m machine) runControlPlane(ctx context.Context, apiReady chan<- struct{}) error {
	endpoints, err := probe.NewEndpoints(m.config, api.PKIDir, etcdClient.path(api.PKIDir))
	if err != nil {
		return err
	}
	masters, err := m.joinMasters(ctx)
	if err != nil {
		return err
	}
	if err := balancer.SaveMasters(masters, m.self.Name); err != nil {
		return err
	}
	// Before the API servers, which may not start while etcd refuses writes.
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return etcd.KeepRoom(ctx, m.log, masters) })
	if err := m.startControlPlane(ctx, masters, endpoints); err != nil {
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
	group.Go(func() error { return server.Serve(ctx, listener) })
	group.Go(func() error { return serveEtcdMetrics(ctx, client) })
	group.Go(func() error { return nodeserver.KeepNodes(ctx, m.log, client) })
	group.Go(func() error {
		return loop.Keep(ctx, m.log, "Noting the pools' components", time.Hour, poolsChanged, func(context.Context) error {
			return converge.Node{Log: m.log}.KeepForWorkers(pools())
		})
	})
	group.Go(func() error {
		return converge.Node{Log: m.log}.Follow(ctx, &catchup.Master{Self: m.self.Name, Masters: masters, Pools: pools})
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
		return operator.Operator{
			Log: m.log, Client: client, Config: m.config, Self: m.self.Name, Masters: masters,
			Endpoints: endpoints, Kubelets: kubelets,
		}.Run(ctx)
	})
	return group.Wait()
}

// joinMasters returns the member list: the saved one, or at first boot the bootstrap machine's.
func (m machine) joinMasters(ctx context.Context) (members.List, error) {
	masters, err := members.Load(membersFile)
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(masters, m.self):
		return masters, nil
	case masters != nil:
		return nil, fmt.Errorf("this machine is now %s at %s, but a master must keep its name and address: %s", m.self.Name, m.self.Address, masters.InitialCluster())
	}

	address, err := os.ReadFile(api.BootstrapAddressFile)
	if err != nil {
		return nil, err
	}
	config, err := pki.Root.ClientConfig(api.PKIDir, etcdClient.path(api.PKIDir))
	if err != nil {
		return nil, err
	}
	config.ServerName = m.config.InternalName()
	bootstrap := configserver.NewClient("https://"+net.JoinHostPort(string(address), strconv.Itoa(api.ConfigPort)), "", config)
	err = loop.Until(ctx, m.log, "Registering with the bootstrap machine", func(ctx context.Context) (err error) {
		masters, err = members.Register(ctx, bootstrap, m.self)
		return err
	})
	if err != nil {
		return nil, err
	}
	return masters, masters.Save(membersFile)
}

func (m machine) startControlPlane(ctx context.Context, masters members.List, endpoints probe.Endpoints) error {
	if err := renameio.WriteFile(api.ConfigDir+"/members.env", []byte("MEMBERS="+masters.InitialCluster()+"\n"), 0o644); err != nil {
		return err
	}
	if len(masters) == 1 {
		// A lone member is sure of its quorum, so the API server can load while it waits out an election timeout.
		if err := host.Start(ctx, "etcd", "kube-apiserver"); err != nil {
			return err
		}
	}
	for _, step := range []struct {
		unit   string
		health probe.Endpoint
	}{{"etcd", endpoints.Etcd}, {"kube-apiserver", endpoints.API}} {
		if err := host.Start(ctx, step.unit); err != nil {
			return err
		}
		if err := loop.Until(ctx, m.log, "Waiting for "+step.unit, func(ctx context.Context) error { return step.health.Check(ctx, m.self.Address) }); err != nil {
			return err
		}
		m.log.Infof("%s is ready", step.unit)
	}
	return host.Start(ctx, "kube-controller-manager", "kube-scheduler")
}

func connectAsAgent(server string) (kube.Client, error) {
	pair := agentClient.path(api.PKIDir)
	return kube.Connect(server, rest.TLSClientConfig{CAFile: pki.APIServing.CertFile(api.PKIDir), CertFile: pair, KeyFile: pair})
}
