// Package kube connects the agent to the Kubernetes API.
package kube

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// Client reaches built-in and custom resources.
type Client struct {
	kubernetes.Interface
	Dynamic dynamic.Interface
	Config  *rest.Config
}

// Connect returns a client of the API at server.
func Connect(server string, tls rest.TLSClientConfig) (Client, error) {
	return ConnectWith(nil, server, tls)
}

// ConnectWith is Connect with a dial function, which may be nil.
func ConnectWith(dial func(context.Context, string, string) (net.Conn, error), server string, tls rest.TLSClientConfig) (Client, error) {
	config := &rest.Config{
		Dial:            dial,
		Host:            server,
		TLSClientConfig: tls,
		QPS:             -1, // the server's own fairness rules apply
		UserAgent:       "cluster-agent",
		Proxy:           func(*http.Request) (*url.URL, error) { return nil, nil },
		// The agent repeats its requests, and would fill the journal with the same warning.
		WarningHandler: rest.NewWarningWriter(os.Stderr, rest.WarningWriterOptions{Deduplicate: true}),
	}
	typed, err := kubernetes.NewForConfig(config)
	if err != nil {
		return Client{}, err
	}
	untyped, err := dynamic.NewForConfig(config)
	return Client{Interface: typed, Dynamic: untyped, Config: config}, err
}

// Watch is a local copy of the objects of one resource.
type Watch[T runtime.Object] struct{ store cache.Store }

// NewWatch keeps a copy until ctx ends, and returns once it is filled. It signals changed without blocking.
func NewWatch[T runtime.Object](ctx context.Context, source cache.ListerWatcher, example T, changed ...chan struct{}) (Watch[T], error) {
	signal := func() {
		for _, c := range changed {
			select {
			case c <- struct{}{}:
			default:
			}
		}
	}
	store, controller := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: source,
		ObjectType:    example,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { signal() },
			UpdateFunc: func(_, _ any) { signal() },
			DeleteFunc: func(any) { signal() },
		},
	})
	go controller.RunWithContext(ctx)
	if !cache.WaitForCacheSync(ctx.Done(), controller.HasSynced) {
		return Watch[T]{}, context.Cause(ctx)
	}
	return Watch[T]{store}, nil
}

// List returns the objects, which the caller must not change.
func (w Watch[T]) List() []T {
	var objects []T
	for _, object := range w.store.List() {
		objects = append(objects, object.(T))
	}
	return objects
}

// WatchNodes keeps a copy of the Node list.
func (c Client) WatchNodes(ctx context.Context, changed ...chan struct{}) (Watch[*corev1.Node], error) {
	return NewWatch(ctx, cache.NewListWatchFromClient(c.CoreV1().RESTClient(), "nodes", "", fields.Everything()), &corev1.Node{}, changed...)
}

// MasterLabel marks the masters' Nodes. Their agents set it, and no kubelet can.
const MasterLabel = "node-role.kubernetes.io/master"

// WatchMasters keeps a copy of the masters' Nodes.
func (c Client) WatchMasters(ctx context.Context, changed ...chan struct{}) (Watch[*corev1.Node], error) {
	source := cache.NewFilteredListWatchFromClient(c.CoreV1().RESTClient(), "nodes", "", func(o *metav1.ListOptions) { o.LabelSelector = MasterLabel })
	return NewWatch(ctx, source, &corev1.Node{}, changed...)
}

// Readiness is True, False or, when the node's kubelet has gone quiet, Unknown.
func Readiness(node *corev1.Node) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{Status: corev1.ConditionFalse, Message: "kubelet has not reported yet"}
}

// Address is the node's address in the machine network; it is invalid while there is none.
func Address(node *corev1.Node) netip.Addr {
	for _, address := range node.Status.Addresses {
		if addr, err := netip.ParseAddr(address.Address); err == nil && address.Type == corev1.NodeInternalIP && addr.Is4() {
			return addr
		}
	}
	return netip.Addr{}
}
