// Package podport reaches a port on a pod's loopback address through the API, as `kubectl port-forward` does.
package podport

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcore "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// Transport sends each request to its URL's port on a running pod that a selector matches. It ignores the URL's host.
func Transport(config *rest.Config, core typedcore.CoreV1Interface, namespace, selector string) *http.Transport {
	return &http.Transport{IdleConnTimeout: time.Minute, MaxIdleConnsPerHost: 6, DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
		_, port, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		pods, err := core.Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector, ResourceVersion: "0"})
		if err != nil {
			return nil, err
		}
		n := slices.IndexFunc(pods.Items, func(p corev1.Pod) bool { return p.Status.Phase == corev1.PodRunning && p.DeletionTimestamp == nil })
		if n < 0 {
			return nil, fmt.Errorf("no pod with %s runs in %s", selector, namespace)
		}
		url := core.RESTClient().Post().Resource("pods").Namespace(namespace).Name(pods.Items[n].Name).SubResource("portforward").URL()
		session, err := upgrade(ctx, config, url.String())
		if err != nil {
			return nil, err
		}
		return connect(session, port)
	}}
}

func upgrade(ctx context.Context, config *rest.Config, url string) (httpstream.Connection, error) {
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, nil)
	if err != nil {
		return nil, err
	}
	session, _, err := spdy.NegotiateStreaming(upgrader, &http.Client{Transport: transport}, request, "portforward.k8s.io")
	return session, err
}

// connect ends the session with the connection.
func connect(session httpstream.Connection, port string) (net.Conn, error) {
	var streams []httpstream.Stream
	for _, kind := range []string{corev1.StreamTypeError, corev1.StreamTypeData} {
		header := http.Header{}
		header.Set(corev1.StreamType, kind)
		header.Set(corev1.PortHeader, port)
		header.Set(corev1.PortForwardRequestIDHeader, "0")
		stream, err := session.CreateStream(header)
		if err != nil {
			_ = session.Close()
			return nil, err
		}
		streams = append(streams, stream)
	}
	near, far := net.Pipe()
	relay := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		_, _ = far.Close(), session.Close()
	}
	go relay(streams[1], far)
	go relay(far, streams[1])
	// Anything on the error stream means that nothing listens at the port.
	go func() {
		if failure, _ := io.ReadAll(streams[0]); len(failure) > 0 {
			_ = far.Close()
		}
	}()
	return near, nil
}
