package operator

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

const ingressNamespace, ingressSecret = "openshift-ingress", "default-certificate"

// addon is what the masters do for an add-on, beyond its manifest.
type addon struct {
	check
	certificate certificate
}

func (o Operator) allAddons() []addon {
	return []addon{
		{check{api.IngressAddon, o.checkIngress}, certificate{ingressNamespace, ingressSecret, pki.Ingress, "*.apps." + o.Config.Domain}},
		{check{api.MetricsAddon, o.checkMetrics}, certificate{metav1.NamespaceSystem, "metrics-server", pki.APIServing, "metrics-server.kube-system.svc"}},
	}
}

func (o Operator) addons() []addon {
	return slices.DeleteFunc(o.allAddons(), func(a addon) bool { return !slices.Contains(o.Config.Addons, a.name) })
}

// forgetAddons deletes the ClusterOperators of the add-ons that were turned off, whose last reports would otherwise stand.
func (o Operator) forgetAddons(ctx context.Context) error {
	for _, a := range o.allAddons() {
		if slices.Contains(o.Config.Addons, a.name) {
			continue
		}
		err := o.Client.Dynamic.Resource(api.ConfigResource("clusteroperators")).Delete(ctx, a.name, metav1.DeleteOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

func (o Operator) addonChecks() (checks []check) {
	for _, a := range o.addons() {
		checks = append(checks, a.check)
	}
	return checks
}

// checkIngress wants the default certificate from port 443 of every Ready node that has one of Traefik's pods.
func (o Operator) checkIngress(ctx context.Context, nodes []*corev1.Node) finding {
	secret, err := o.Client.CoreV1().Secrets(ingressNamespace).Get(ctx, ingressSecret, metav1.GetOptions{})
	if err != nil {
		return finding{failures: []error{err}}
	}
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return finding{failures: []error{fmt.Errorf("the Secret %s: %w", ingressSecret, err)}}
	}
	pods, err := o.Client.CoreV1().Pods(ingressNamespace).List(ctx, metav1.ListOptions{LabelSelector: "k8s-app=traefik", ResourceVersion: "0"})
	if err != nil {
		return finding{failures: []error{err}}
	}
	hosts := slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool {
		return !isReady(node) || !slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node.Name })
	})
	if len(hosts) == 0 {
		return finding{failures: []error{errors.New("no Ready node has a pod of the DaemonSet traefik")}}
	}
	failures := probe.Each(hosts, func(node *corev1.Node) error {
		if err := presents(ctx, kube.Address(node), pair); err != nil {
			return fmt.Errorf("%s: %w", node.Name, err)
		}
		return nil
	})
	if waiting := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Spec.NodeName == "" }); waiting >= 0 {
		failures = append(failures, fmt.Errorf("the pod %s has no node: are ports 80 and 443 free?", pods.Items[waiting].Name))
	}
	return finding{available: len(failures) < len(hosts), failures: failures}
}

// presents compares certificates, since the user's own may have any signer.
func presents(ctx context.Context, address netip.Addr, pair tls.Certificate) error {
	dialer := tls.Dialer{
		NetDialer: &net.Dialer{Timeout: probe.Timeout},
		Config: &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
			if !bytes.Equal(state.PeerCertificates[0].Raw, pair.Certificate[0]) {
				return errors.New("port 443 does not show the default certificate")
			}
			return nil
		}},
	}
	conn, err := dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(address, 443).String())
	if err == nil {
		_ = conn.Close()
	}
	return err
}

// checkMetrics asks what `kubectl top nodes` asks.
func (o Operator) checkMetrics(ctx context.Context, _ []*corev1.Node) finding {
	ctx, cancel := context.WithTimeout(ctx, probe.Timeout)
	defer cancel()
	usage, err := o.Client.Dynamic.Resource(schema.GroupVersionResource{Group: "metrics.k8s.io", Version: "v1beta1", Resource: "nodes"}).List(ctx, metav1.ListOptions{})
	switch {
	case err != nil:
		return finding{failures: []error{fmt.Errorf("the metrics API: %w", err)}}
	case len(usage.Items) == 0:
		return finding{failures: []error{errors.New("the metrics API has no node's usage")}}
	}
	return finding{available: true}
}
