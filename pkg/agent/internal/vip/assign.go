// Package vip serves Services of type LoadBalancer. One master gives each an address, and one node answers ARP for it.
// kube-proxy takes the traffic from there.
package vip

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/api"
)

// assigned is the condition by which our addresses are told from those of another controller.
const assigned = "AddressAssigned"

func watchServices(ctx context.Context, client kube.Client, changed chan struct{}) (kube.Watch[*corev1.Service], error) {
	return kube.NewWatch(ctx, cache.NewListWatchFromClient(client.CoreV1().RESTClient(), "services", "", fields.Everything()), &corev1.Service{}, changed)
}

// Assign keeps the Services' addresses until ctx ends. With an empty range it takes ours back, and returns.
func Assign(ctx context.Context, log logrus.FieldLogger, client kube.Client, from api.AddressRange, nodes func() []*corev1.Node) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changed := make(chan struct{}, 1)
	watch, err := watchServices(ctx, client, changed)
	if err != nil {
		return err
	}
	pass := func(ctx context.Context) error {
		// A pass from a stale copy could give one address twice.
		list, err := client.CoreV1().Services("").List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		var services []*corev1.Service
		for i := range list.Items {
			services = append(services, &list.Items[i])
		}
		var errs []error
		for _, service := range changes(services, from, nodes()) {
			_, err := client.CoreV1().Services(service.Namespace).UpdateStatus(ctx, service, metav1.UpdateOptions{})
			errs = append(errs, err)
		}
		return errors.Join(errs...)
	}
	sync := func(ctx context.Context) error {
		if changes(watch.List(), from, nodes()) == nil {
			return nil
		}
		return pass(ctx)
	}
	if !from.First.IsValid() {
		return loop.Until(ctx, log, "Taking Services' addresses back", sync)
	}
	return loop.Keep(ctx, log, "Giving Services addresses", time.Minute, changed, sync)
}

// addressOf is the one that we gave a Service. It is invalid if there is none.
func addressOf(service *corev1.Service) (address netip.Addr) {
	if ingress := service.Status.LoadBalancer.Ingress; len(ingress) == 1 && meta.IsStatusConditionTrue(service.Status.Conditions, assigned) {
		address, _ = netip.ParseAddr(ingress[0].IP)
	}
	return address
}

// changes returns the Services whose status must change. Each keeps its address if it can, and the oldest is served first.
func changes(services []*corev1.Service, from api.AddressRange, nodes []*corev1.Node) (changed []*corev1.Service) {
	slices.SortFunc(services, func(a, b *corev1.Service) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.UID, b.UID))
	})
	isOurs := func(s *corev1.Service) bool {
		return from.First.IsValid() && s.Spec.Type == corev1.ServiceTypeLoadBalancer && s.Spec.LoadBalancerClass == nil
	}
	taken, given := map[netip.Addr]bool{}, map[*corev1.Service]netip.Addr{}
	for _, node := range nodes {
		taken[kube.Address(node)] = true
	}
	give := func(s *corev1.Service, address netip.Addr) {
		asked := s.Spec.LoadBalancerIP
		if isOurs(s) && !given[s].IsValid() && from.Contains(address) && !taken[address] && (asked == "" || asked == address.String()) {
			given[s], taken[address] = address, true
		}
	}
	for _, s := range services {
		give(s, addressOf(s))
	}
	for _, s := range services {
		asked, _ := netip.ParseAddr(s.Spec.LoadBalancerIP)
		give(s, asked)
	}
	free := from.First
	for _, s := range services {
		for taken[free] && free.IsValid() {
			free = free.Next()
		}
		give(s, free)
		if wanted := withAddress(s, isOurs(s), given[s], from); !equality.Semantic.DeepEqual(wanted.Status, s.Status) {
			changed = append(changed, wanted)
		}
	}
	return changed
}

func withAddress(service *corev1.Service, ours bool, address netip.Addr, from api.AddressRange) *corev1.Service {
	service = service.DeepCopy()
	status := &service.Status
	if !ours {
		if meta.RemoveStatusCondition(&status.Conditions, assigned) {
			status.LoadBalancer.Ingress = nil
		}
		return service
	}
	condition := metav1.Condition{Type: assigned, Status: metav1.ConditionFalse, Reason: "NoFreeAddress"}
	switch status.LoadBalancer.Ingress = nil; {
	case address.IsValid():
		condition.Status, condition.Reason = metav1.ConditionTrue, "Assigned"
		status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: address.String(), IPMode: new(corev1.LoadBalancerIPModeVIP)}}
	case service.Spec.LoadBalancerIP != "":
		condition.Message = fmt.Sprintf("loadBalancerIP is taken, or is not in %s", from)
	default:
		condition.Message = fmt.Sprintf("every address in %s is taken", from)
	}
	meta.SetStatusCondition(&status.Conditions, condition)
	return service
}
