package converge

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"

	"github.com/installer/installer/pkg/agent/internal/etcd"
	"github.com/installer/installer/pkg/agent/internal/health"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// MembersFile is a master's list of etcd's members.
const MembersFile = api.ConfigDir + "/members.json"

const (
	apiServerPair = api.PKIDir + "/kube-apiserver.pem"
	// etcdHealth needs a quorum, and etcdAlive does not. A full database is no revision's fault.
	etcdHealth = "/health?exclude=NOSPACE"
	etcdAlive  = etcdHealth + "&serializable=true"
)

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// check is how to tell that a unit works.
type check struct {
	probe func(context.Context) error
	// excused, if set, reports whether the probe cannot pass because of other nodes.
	excused func(context.Context) bool
}

// checks returns the probes of a node's own units. A CA that cannot be read makes those fail that need it.
func checks(l layout) map[string]check {
	serving, _ := pki.APIServing.ClientConfig(api.PKIDir, "")
	journal, _ := pki.Journal.ClientConfig(api.PKIDir, "")
	journal.ServerName = api.JournalName
	apiAway := func(ctx context.Context) bool {
		return get(api.BalancedAPIPort, "/readyz", serving)(ctx) != nil && get(api.APIPort, "/readyz", serving)(ctx) != nil
	}
	all := map[string]check{
		agentUnit:      {probe: get(api.AgentHealthPort, health.Path, nil)},
		balancerUnit:   {probe: dial("tcp", onLoopback(api.BalancedAPIPort))},
		containerdUnit: {probe: dial("unix", "/run/containerd/containerd.sock")},
		// kubelet opens this socket after all that a wrong setting can stop, and needs no API for it.
		kubeletUnit: {probe: dial("unix", kubeletDir+"/device-plugins/kubelet.sock")},
		proxyUnit:   {probe: get(api.ProxyHealthPort, "/livez", nil), excused: apiAway},
		nodeAPIUnit: {probe: func(ctx context.Context) error {
			_, err := handshake(ctx, api.JournalPort, journal)
			return err
		}},
	}
	if !slices.Contains(l.units(), balancerUnit) {
		// An adopted node's agent has no balancer and no health check.
		delete(all, balancerUnit)
		all[agentUnit] = check{probe: func(context.Context) error { return nil }}
	}
	if l.agent.Pool == api.MasterPool {
		client, _ := pki.Etcd.ClientConfig(api.PKIDir, etcd.ClientPair)
		noQuorum := func(ctx context.Context) bool { return othersDenyQuorum(ctx, client) }
		all[etcdUnit] = check{probe: get(api.EtcdPort, etcdHealth, client), excused: noQuorum}
		all[apiServerUnit] = check{probe: get(api.APIPort, "/readyz", serving), excused: noQuorum}
		all["kube-controller-manager.service"] = check{probe: get(api.ControllerManagerPort, "/healthz", serving), excused: apiAway}
		all["kube-scheduler.service"] = check{probe: get(api.SchedulerPort, "/healthz", serving), excused: apiAway}
	}
	return all
}

func onLoopback(port uint16) string { return netip.AddrPortFrom(loopback, port).String() }

func get(port uint16, path string, config *tls.Config) func(context.Context) error {
	endpoint := probe.NewEndpoint(port, path, config)
	return func(ctx context.Context) error { return endpoint.Check(ctx, loopback) }
}

func dial(network, address string) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := (&net.Dialer{Timeout: probe.Timeout}).DialContext(ctx, network, address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

// handshake returns the certificate that a port of this node shows.
func handshake(ctx context.Context, port uint16, config *tls.Config) ([]byte, error) {
	conn, err := (&tls.Dialer{NetDialer: &net.Dialer{Timeout: probe.Timeout}, Config: config}).DialContext(ctx, "tcp", onLoopback(port))
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.(*tls.Conn).ConnectionState().PeerCertificates[0].Raw, nil
}

// servesLatestCertificate passes once the API server has noticed the certificate that the agent issued last.
func servesLatestCertificate(ctx context.Context) error {
	config, err := pki.APIServing.ClientConfig(api.PKIDir, "")
	if err != nil {
		return err
	}
	shown, err := handshake(ctx, api.APIPort, config)
	if err != nil {
		return err
	}
	pair, err := tls.LoadX509KeyPair(apiServerPair, apiServerPair)
	if err == nil && !slices.Equal(shown, pair.Leaf.Raw) {
		return errors.New("it still shows its earlier certificate")
	}
	return err
}

// othersDenyQuorum reports whether so many other members are down that this one cannot make a quorum with the rest.
func othersDenyQuorum(ctx context.Context, config *tls.Config) bool {
	all, _ := members.Load(MembersFile) // without a list there are no others
	others := etcd.Others(all)
	down := probe.NewEndpoint(api.EtcdPort, etcdAlive, config).Masters(ctx, others)
	return len(down) > 0 && len(all)-len(down) <= len(all)/2
}

// survey is how a node's units are at one moment.
type survey struct {
	states map[string]unitState
	faults map[string]error
}

// takeSurvey probes the units that have a check, and reads the state of further ones. It leaves the node API asleep.
func takeSurvey(ctx context.Context, all map[string]check, further ...string) (survey, error) {
	states, err := show(ctx, slices.Concat(slices.Collect(maps.Keys(all)), further)...)
	if err != nil {
		return survey{}, err
	}
	s := survey{states: states, faults: map[string]error{}}
	var mu sync.Mutex
	var probes sync.WaitGroup
	for unit, state := range states {
		probes.Go(func() {
			var err error
			switch c, known := all[unit]; {
			case unit == nodeAPIUnit:
			case state.failing():
				err = errors.New("it keeps exiting")
			case known && !state.started():
				err = errors.New("it is not running")
			case known:
				err = c.probe(ctx)
			}
			if mu.Lock(); err != nil {
				s.faults[unit] = fmt.Errorf("%s: %w", unit, err)
			}
			mu.Unlock()
		})
	}
	probes.Wait()
	return s, nil
}
