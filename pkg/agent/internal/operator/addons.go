package operator

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/installer/installer/internal/addon"
	"github.com/installer/installer/internal/podport"
	"github.com/installer/installer/pkg/agent/internal/csi"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/api"
)

// forgetAddons deletes the ClusterOperators of the add-ons that were turned off, whose last reports would otherwise stand.
func (o Operator) forgetAddons(ctx context.Context) error {
	on := addon.Among(o.Config.Addons)
	isOff := func(a addon.Addon) bool {
		return a.Replaces == "" && !slices.ContainsFunc(on, func(other addon.Addon) bool { return other.Listed() == a.Name })
	}
	for _, name := range addon.Names(isOff) {
		err := o.Client.Dynamic.Resource(api.ConfigResource("clusteroperators")).Delete(ctx, name, metav1.DeleteOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

type prober func(context.Context, []*corev1.Node) finding

func (o Operator) addonChecks() (checks []check) {
	for _, a := range addon.Among(o.Config.Addons) {
		parts := o.probers(a)
		checks = append(checks, check{a.Listed(), func(ctx context.Context, nodes []*corev1.Node) finding {
			whole := finding{available: true}
			for _, part := range parts {
				found := part(ctx, nodes)
				whole.available, whole.failures = whole.available && found.available, append(whole.failures, found.failures...)
			}
			return whole
		}})
	}
	return checks
}

func (o Operator) probers(a addon.Addon) (parts []prober) {
	if resource := a.Probe.List; resource != nil {
		parts = append(parts, o.lists(schema.GroupVersionResource(*resource)))
	}
	if target := a.Probe.Pods; target != nil {
		parts = append(parts, o.podsAnswer(*target))
	}
	if target := a.Probe.Nodes; target != nil {
		endpoint := probe.NewEndpoint(target.Port, target.Path, nil)
		parts = append(parts, func(ctx context.Context, nodes []*corev1.Node) finding {
			return onNodes(readyNodes(nodes), "no node is Ready", func(address netip.Addr) error { return endpoint.Check(ctx, address) })
		})
	}
	for _, target := range a.Probe.ReadyPods {
		parts = append(parts, o.podsAreReady(target))
	}
	for _, target := range a.Probe.Forwarded {
		parts = append(parts, o.answersInside(target))
	}
	if driver := a.CSI; driver != nil {
		parts = append(parts, func(ctx context.Context, _ []*corev1.Node) finding {
			if err := csi.Probe(ctx, *driver); err != nil {
				return failed(fmt.Errorf("%s on %s: %w", driver.Driver, o.Self, err))
			}
			return finding{available: true}
		})
	}
	if target := a.Probe.HostPort; target != nil {
		parts = append(parts, o.hostsPresent(*target, *a.Certificate))
	}
	return parts
}

// onNodes is available while one of the nodes passes.
func onNodes(nodes []*corev1.Node, none string, check func(netip.Addr) error) finding {
	if len(nodes) == 0 {
		return failed(errors.New(none))
	}
	failures := probe.Each(nodes, func(node *corev1.Node) error {
		if err := check(kube.Address(node)); err != nil {
			return fmt.Errorf("%s: %w", node.Name, err)
		}
		return nil
	})
	return finding{available: len(failures) < len(nodes), failures: failures}
}

func (o Operator) lists(resource schema.GroupVersionResource) prober {
	return func(ctx context.Context, _ []*corev1.Node) finding {
		ctx, cancel := context.WithTimeout(ctx, probe.Timeout)
		defer cancel()
		list, err := o.Client.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
		switch {
		case err != nil:
			return failed(fmt.Errorf("the API %s: %w", resource.Group, err))
		case len(list.Items) == 0:
			return failed(fmt.Errorf("the API %s lists no %s", resource.Group, resource.Resource))
		}
		return finding{available: true}
	}
}

func (o Operator) pods(ctx context.Context, target addon.Target) ([]corev1.Pod, error) {
	pods, err := o.Client.CoreV1().Pods(target.Namespace).List(ctx, metav1.ListOptions{LabelSelector: target.Selector, ResourceVersion: "0"})
	return pods.Items, err
}

func (o Operator) podsAnswer(target addon.Target) prober {
	endpoint := probe.NewEndpoint(target.Port, target.Path, nil)
	return func(ctx context.Context, _ []*corev1.Node) finding {
		pods, err := o.pods(ctx, target)
		pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
			return pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning
		})
		if err != nil {
			return failed(err)
		} else if len(pods) == 0 {
			return failed(fmt.Errorf("no pod with %s runs in %s", target.Selector, target.Namespace))
		}
		failures := probe.Each(pods, func(pod corev1.Pod) error { return endpoint.CheckHost(ctx, pod.Status.PodIP) })
		return finding{available: len(failures) < len(pods), failures: failures}
	}
}

func (o Operator) answersInside(target addon.Target) prober {
	client := http.Client{Timeout: probe.Timeout, Transport: podport.Transport(o.Client.Config, o.Client.CoreV1(), target.Namespace, target.Selector)}
	url := fmt.Sprintf("http://localhost:%d%s", target.Port, target.Path)
	return func(context.Context, []*corev1.Node) finding {
		response, err := client.Get(url)
		if err == nil {
			_, _ = io.Copy(io.Discard, response.Body) // so that the connection is used again
			if response.Body.Close(); response.StatusCode == http.StatusOK {
				return finding{available: true}
			}
			err = fmt.Errorf("%s answers %s", url, response.Status)
		}
		return failed(fmt.Errorf("the pod with %s in %s: %w", target.Selector, target.Namespace, err))
	}
}

// podsAreReady passes over the pods of nodes that are down, which the operator "nodes" reports.
func (o Operator) podsAreReady(target addon.Target) prober {
	return func(ctx context.Context, nodes []*corev1.Node) finding {
		pods, err := o.pods(ctx, target)
		if err != nil {
			return failed(err)
		}
		up := map[string]bool{}
		for _, node := range readyNodes(nodes) {
			up[node.Name] = true
		}
		var found finding
		for _, pod := range pods {
			switch {
			case !up[pod.Spec.NodeName] || pod.DeletionTimestamp != nil:
			case slices.ContainsFunc(pod.Status.Conditions, saysReady):
				found.available = true
			default:
				found.failures = append(found.failures, fmt.Errorf("the pod %s/%s is not Ready", pod.Namespace, pod.Name))
			}
		}
		if !found.available && found.failures == nil {
			return failed(fmt.Errorf("no pod with %s runs in %s", target.Selector, target.Namespace))
		}
		return found
	}
}

func saysReady(c corev1.PodCondition) bool {
	return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
}

func (o Operator) hostsPresent(target addon.Target, c addon.Certificate) prober {
	return func(ctx context.Context, nodes []*corev1.Node) finding {
		secret, err := o.Client.CoreV1().Secrets(c.Namespace).Get(ctx, c.Secret, metav1.GetOptions{})
		if err != nil {
			return failed(err)
		}
		pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
		if err != nil {
			return failed(fmt.Errorf("the Secret %s: %w", c.Secret, err))
		}
		pods, err := o.pods(ctx, target)
		if err != nil {
			return failed(err)
		}
		hosts := slices.DeleteFunc(readyNodes(nodes), func(node *corev1.Node) bool {
			return !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node.Name })
		})
		found := onNodes(hosts, "no Ready node has a pod with "+target.Selector, func(address netip.Addr) error {
			return presents(ctx, netip.AddrPortFrom(address, target.Port), pair)
		})
		if waiting := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == "" }); waiting >= 0 {
			found.failures = append(found.failures, fmt.Errorf("the pod %s has no node: are its host ports free?", pods[waiting].Name))
		}
		return found
	}
}

// presents compares certificates, since the user's own may have any signer.
func presents(ctx context.Context, address netip.AddrPort, pair tls.Certificate) error {
	dialer := tls.Dialer{
		NetDialer: &net.Dialer{Timeout: probe.Timeout},
		Config: &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
			if !bytes.Equal(state.PeerCertificates[0].Raw, pair.Certificate[0]) {
				return fmt.Errorf("port %d does not show the default certificate", address.Port())
			}
			return nil
		}},
	}
	conn, err := dialer.DialContext(ctx, "tcp", address.String())
	if err == nil {
		_ = conn.Close()
	}
	return err
}
