package balancer

import (
	"context"
	"crypto/tls"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/api"
)

// Loopback is where a node's balancer listens, and where it finds a master's own servers.
const Loopback = "127.0.0.1"

// mastersFile lists the masters other than this node. The agent writes it and the balancer reads it.
const mastersFile = "/var/lib/cluster-balancer/masters.json"

// Node is the balancer on a node's loopback address.
type Node struct {
	Log    logrus.FieldLogger
	Config api.AgentConfig
	// API is for checking API servers. Etcd is for checking etcd's members, and is set on masters.
	API, Etcd *tls.Config
}

// Run serves until ctx ends or a listener fails.
func (n Node) Run(ctx context.Context) error {
	// Every node checks every API server, so the checks are few.
	apiServers := &Balancer{Log: n.Log, Port: api.APIPort, Check: probe.NewEndpoint(api.APIPort, "/readyz", n.API).CheckHost, Interval: 2 * time.Second}
	balancers := map[int]*Balancer{api.BalancedAPIPort: apiServers}
	fixed := Backend{Name: "api-int", Host: n.Config.InternalName(), Rank: 2, LastResort: true}
	if n.Config.Pool == api.MasterPool {
		fixed = Backend{Name: "this master", Host: Loopback}
		balancers[api.BalancedEtcdPort] = &Balancer{Log: n.Log, Port: api.EtcdPort, Check: probe.NewEtcd(n.Etcd).CheckHost, Interval: time.Second}
	}

	apiServers.Set(ctx, []Backend{fixed})
	group, ctx := errgroup.WithContext(ctx)
	for port, b := range balancers {
		group.Go(func() error {
			listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(Loopback, strconv.Itoa(port)))
			if err != nil {
				return err
			}
			context.AfterFunc(ctx, func() { _ = listener.Close() })
			return b.Serve(ctx, listener)
		})
	}
	group.Go(func() error {
		return loop.Keep(ctx, n.Log, "Reading the masters", time.Second, nil, func(ctx context.Context) error {
			masters, err := members.Load(mastersFile)
			if err != nil {
				return err
			}
			backends := []Backend{fixed}
			for _, m := range masters {
				backends = append(backends, Backend{Name: m.Name, Host: m.Address.String(), Rank: 1})
			}
			for _, b := range balancers {
				b.Set(ctx, backends)
			}
			return nil
		})
	})
	return group.Wait()
}

// SaveMasters tells this node's balancer who the masters are, now and at the next boot.
func SaveMasters(masters members.List, self string) error {
	others := slices.DeleteFunc(slices.Clone(masters), func(m host.Identity) bool { return m.Name == self })
	return others.SaveIfChanged(mastersFile)
}

// FollowMasters keeps a worker's list of masters equal to their Nodes, until ctx ends.
func FollowMasters(ctx context.Context, log logrus.FieldLogger, client kube.Client) error {
	changed := make(chan struct{}, 1)
	nodes, err := client.WatchMasters(ctx, changed)
	if err != nil {
		return err
	}
	return loop.Keep(ctx, log, "Saving the list of masters", time.Hour, changed, func(context.Context) error {
		masters := members.OfNodes(nodes.List())
		if masters == nil {
			return nil // the last list is better than none
		}
		return SaveMasters(masters, "")
	})
}
