package operator

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/installer/installer/pkg/agent/internal/health"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/api"
)

// checkNodes wants the expected nodes of each pool Ready and serving logs and exec, and a working agent on each Ready node.
// It does not mind further ones, such as the Node of a machine that a cloud has replaced.
func (o Operator) checkNodes(ctx context.Context, nodes []*corev1.Node) finding {
	pools := o.pools().List
	if pools == nil {
		return failed(errors.New("the bootstrap machine has not said how many nodes to expect"))
	}
	var result finding
	absent := false
	for _, pool := range pools {
		members := o.membersOf(pool, nodes)
		failures := probe.Each(members, func(node *corev1.Node) error { return o.checkKubelet(ctx, node) })
		ready := len(members) - len(failures)
		result.available = result.available || ready > 0
		if ready < pool.Replicas {
			result.failures = append(result.failures, fmt.Errorf("%d of %d %s are Ready", ready, pool.Replicas, plural(pool.Name)))
			result.failures = append(result.failures, failures...)
		}
		absent = absent || len(members) < pool.Replicas
		for _, node := range members {
			if !followsPool(node, pool) {
				result.underway = append(result.underway, fmt.Errorf("%s does not have its pool's labels and taints yet", node.Name))
			}
		}
	}
	if absent {
		if fault := o.Client.Fault(ctx); fault != "" {
			result.failures = append(result.failures, errors.New(fault))
		}
	}
	result.failures = append(result.failures, probe.Each(readyNodes(nodes), func(node *corev1.Node) error { return checkAgent(ctx, node) })...)
	return result
}

// checkMachineConfig asks each master's config server, and names the Ready nodes that have another revision than their pool.
func (o Operator) checkMachineConfig(ctx context.Context, nodes []*corev1.Node) finding {
	result := o.onMasters(o.Endpoints.ConfigServer, 1)(ctx, nodes)
	for _, pool := range o.pools().List {
		for _, node := range readyNodes(o.membersOf(pool, nodes)) {
			// A node that has not named its revision yet has just been installed with one.
			if has := node.Annotations[api.RevisionAnnotation]; pool.Revision != "" && has != "" && has != pool.Revision {
				result.underway = append(result.underway, fmt.Errorf("%s has revision %s, and its pool has %s", node.Name, has, pool.Revision))
			}
		}
	}
	return result
}

func (o Operator) membersOf(pool api.Pool, nodes []*corev1.Node) []*corev1.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool { return o.poolOf(node) != pool.Name })
}

func plural(pool string) string {
	if pool == api.MasterPool || pool == "worker" {
		return pool + "s"
	}
	return "nodes of pool " + pool
}

func isReady(node *corev1.Node) bool { return kube.Readiness(node).Status == corev1.ConditionTrue }

func readyNodes(nodes []*corev1.Node) []*corev1.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool { return !isReady(node) })
}

func (o Operator) checkKubelet(ctx context.Context, node *corev1.Node) error {
	if ready := kube.Readiness(node); ready.Status != corev1.ConditionTrue {
		return fmt.Errorf("%s: %s", node.Name, ready.Message)
	}
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: probe.Timeout}, Config: o.Kubelets}
	conn, err := dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(kube.Address(node), api.KubeletPort).String())
	if err != nil {
		return fmt.Errorf("%s: kubelet does not serve with a valid certificate: %w", node.Name, err)
	}
	_ = conn.Close()
	return nil
}

// checkAgent leaves etcd's disk to checkEtcdRoom.
func checkAgent(ctx context.Context, node *corev1.Node) error {
	report, err := health.Ask(ctx, kube.Address(node))
	if err != nil {
		return fmt.Errorf("%s: cluster-agent does not answer: %w", node.Name, err)
	}
	for _, disk := range report.Disks {
		if err := disk.Check(); err != nil && disk.Folder != health.EtcdFolder {
			return fmt.Errorf("%s: %w", node.Name, err)
		}
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeDiskPressure && condition.Status == corev1.ConditionTrue {
			return fmt.Errorf("%s: its disk is nearly full, and kubelet is evicting pods", node.Name)
		}
	}
	return nil
}
