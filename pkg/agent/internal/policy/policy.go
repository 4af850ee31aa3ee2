// Package policy enforces NetworkPolicies on a node, with kube-router's controller.
package policy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cloudnativelabs/kube-router/v2/pkg/controllers/netpol"
	"github.com/cloudnativelabs/kube-router/v2/pkg/healthcheck"
	"github.com/cloudnativelabs/kube-router/v2/pkg/options"
	"github.com/cloudnativelabs/kube-router/v2/pkg/utils"
	"github.com/coreos/go-iptables/iptables"
	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/fields"
	coreinformers "k8s.io/client-go/informers/core/v1"
	networkinginformers "k8s.io/client-go/informers/networking/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/api"
)

const (
	// repairEvery is how often the rules are written again although nothing has changed.
	repairEvery = 5 * time.Minute
	// proxyWait is limited so that a broken kube-proxy does not turn the policies off.
	proxyWait = 30 * time.Second
)

// AwaitFirst returns once the cluster has a NetworkPolicy. Until then the engine would only cost time and memory.
func AwaitFirst(ctx context.Context, client kube.Client) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	found := make(chan struct{}, 1)
	source := cache.NewListWatchFromClient(client.NetworkingV1().RESTClient(), "networkpolicies", "", fields.Everything())
	if _, err := kube.NewWatch(ctx, source, &networkingv1.NetworkPolicy{}, found); err != nil {
		return err
	}
	select {
	case <-found:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Run keeps the node's rules, and serves a health check, until ctx ends. The rules outlast it.
func Run(ctx context.Context, log logrus.FieldLogger, client kube.Client, node string, network api.Network) error {
	config := options.NewKubeRouterConfig()
	config.EnableIPv4, config.HostnameOverride, config.IPTablesSyncPeriod = true, node, repairEvery
	config.ClusterIPCIDRs = []string{network.Services.String()}
	ipv4, err := iptables.New()
	if err != nil {
		return err
	}
	tables := map[corev1.IPFamily]utils.IPTablesHandler{corev1.IPv4Protocol: ipv4}
	sets := map[corev1.IPFamily]utils.IPSetHandler{corev1.IPv4Protocol: &kernelSets{}}
	indexers := func() cache.Indexers { return cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc} }
	pods := coreinformers.NewPodInformer(client, "", 0, indexers())
	policies := networkinginformers.NewNetworkPolicyInformer(client, "", 0, indexers())
	namespaces := coreinformers.NewNamespaceInformer(client, 0, indexers())
	engine, err := netpol.NewNetworkPolicyController(client, config, pods, policies, namespaces, &sync.Mutex{}, tables, sets)
	if err != nil {
		return err
	}
	for informer, handler := range map[cache.SharedIndexInformer]cache.ResourceEventHandler{
		pods: engine.PodEventHandler, policies: engine.NetworkPolicyEventHandler, namespaces: engine.NamespaceEventHandler,
	} {
		if _, err := informer.AddEventHandler(handler); err != nil {
			return err
		}
		go informer.RunWithContext(ctx)
	}
	if !cache.WaitForCacheSync(ctx.Done(), pods.HasSynced, policies.HasSynced, namespaces.HasSynced) {
		return context.Cause(ctx)
	}

	if err := awaitProxy(ctx, log, ipv4); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		log.Warnf("Enforcing policies without kube-proxy's rules: %v", err)
	}

	var running sync.WaitGroup
	running.Add(1)
	beats := make(chan *healthcheck.ControllerHeartbeat)
	go engine.Run(beats, ctx.Done(), &running)
	return serveHealth(ctx, beats)
}

// awaitProxy waits for kube-proxy's first rules. The engine saves and restores the whole filter table, which loses any
// chain made in between. kube-proxy would then fail, and the node would have no Services until one of them changed.
func awaitProxy(ctx context.Context, log logrus.FieldLogger, tables *iptables.IPTables) error {
	ctx, cancel := context.WithTimeout(ctx, proxyWait)
	defer cancel()
	return loop.Until(ctx, log, "Waiting for kube-proxy", func(context.Context) error {
		// kube-proxy makes this chain after all of its filter chains.
		found, err := tables.ChainExists("nat", "KUBE-MARK-MASQ")
		if err == nil && !found {
			return errors.New("it has written no rules yet")
		}
		return err
	})
}

// serveHealth fails once the engine has missed two rounds.
func serveHealth(ctx context.Context, beats <-chan *healthcheck.ControllerHeartbeat) error {
	var last atomic.Int64
	server := &http.Server{
		Addr:              fmt.Sprintf(":%d", api.PolicyHealthPort),
		ReadHeaderTimeout: 10 * time.Second,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if time.Since(time.Unix(last.Load(), 0)) > 2*repairEvery {
				http.Error(w, "the rules are not being kept", http.StatusServiceUnavailable)
			}
		}),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	for {
		select {
		case beat := <-beats:
			last.Store(beat.LastHeartBeat.Unix())
		case err := <-failed:
			return err
		case <-ctx.Done():
			return server.Close()
		}
	}
}
