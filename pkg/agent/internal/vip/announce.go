package vip

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/api"
)

// Path is where a node's agent says whether it can answer for addresses.
const Path = "/announcer"

const (
	period = time.Second
	// silentAfter outlasts a restart of an agent, during which its neighbours' caches still hold.
	silentAfter = 3 * time.Second
	// repeatEvery mends the caches of neighbours that missed a move.
	repeatEvery = 10 * time.Second
)

var peer = probe.NewEndpoint(api.AgentHealthPort, Path, nil)

// Announcer answers ARP for the addresses whose first working node is this one.
type Announcer struct {
	mu sync.Mutex
	// announced has the time at which each held address was last told to the network. It is nil until the announcer works.
	announced map[netip.Addr]time.Time
	// failing has the time since which a peer has not answered.
	failing map[netip.Addr]time.Time
}

// ServeHTTP answers at Path.
func (a *Announcer) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.announced == nil {
		http.Error(w, "the agent does not answer for Services' addresses yet", http.StatusServiceUnavailable)
	}
}

func (a *Announcer) holds(address netip.Addr) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	_, held := a.announced[address]
	return held
}

// Run works until ctx ends. While the API is away, it goes on with what it last knew.
func (a *Announcer) Run(ctx context.Context, log logrus.FieldLogger, client kube.Client, self host.Identity) error {
	changed := make(chan struct{}, 1)
	nodes, nodesErr := client.WatchNodes(ctx)
	services, servicesErr := watchServices(ctx, client, changed)
	source := cache.NewListWatchFromClient(client.DiscoveryV1().RESTClient(), "endpointslices", "", fields.Everything())
	endpoints, endpointsErr := kube.NewWatch(ctx, source, &discoveryv1.EndpointSlice{})
	if err := errors.Join(nodesErr, servicesErr, endpointsErr); err != nil {
		return err
	}
	// A link that goes down breaks the socket.
	return loop.Until(ctx, log, "Answering for Services' addresses", func(ctx context.Context) error {
		link, err := openLink(self.Address)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithCancelCause(ctx)
		defer link.close()
		defer a.hold(nil)
		go func() { cancel(link.answer(a.holds)) }()
		return loop.Keep(ctx, log, "Announcing Services' addresses", period, changed, func(ctx context.Context) error {
			var errs []error
			for _, address := range a.hold(a.addressesToHold(ctx, claims(self.Name, services.List(), nodes.List(), endpoints.List()))) {
				errs = append(errs, link.announce(address))
			}
			return errors.Join(errs...)
		})
	})
}

// addressesToHold probes the nodes that come first, and returns the addresses for which all of those are silent. It is never nil.
func (a *Announcer) addressesToHold(ctx context.Context, claims map[netip.Addr][]netip.Addr) []netip.Addr {
	peers := slices.Concat(slices.Collect(maps.Values(claims))...)
	slices.SortFunc(peers, netip.Addr.Compare)
	ctx, cancel := context.WithTimeout(ctx, period)
	defer cancel()
	start, failing := time.Now(), map[netip.Addr]time.Time{}
	var mu sync.Mutex
	probe.Each(slices.Compact(peers), func(address netip.Addr) error {
		if peer.Check(ctx, address) != nil {
			mu.Lock()
			defer mu.Unlock()
			if failing[address] = a.failing[address]; failing[address].IsZero() {
				failing[address] = start
			}
		}
		return nil
	})
	a.failing = failing
	works := func(peer netip.Addr) bool { return failing[peer].IsZero() || time.Since(failing[peer]) < silentAfter }
	won := []netip.Addr{}
	for address, before := range claims {
		if !slices.ContainsFunc(before, works) {
			won = append(won, address)
		}
	}
	return won
}

// hold sets the addresses to answer for, and returns those that are due to be announced. With nil, the announcer stops.
func (a *Announcer) hold(addresses []netip.Addr) (due []netip.Addr) {
	a.mu.Lock()
	defer a.mu.Unlock()
	earlier := a.announced
	if a.announced = nil; addresses != nil {
		a.announced = map[netip.Addr]time.Time{}
	}
	for _, address := range addresses {
		if a.announced[address] = earlier[address]; time.Since(earlier[address]) > repeatEvery {
			a.announced[address], due = time.Now(), append(due, address)
		}
	}
	return due
}
