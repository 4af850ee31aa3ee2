package operator

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/api"
)

// listMetrics puts the masters behind the Services of manifests/control-plane-metrics.yaml.
// It writes Endpoints, which Kubernetes mirrors as EndpointSlices, so that Prometheus finds them in either role.
func (o Operator) listMetrics(ctx context.Context) error {
	var errs []error
	for service, port := range map[string]int32{
		"etcd": api.EtcdMetricsPort, "kube-controller-manager": api.ControllerManagerPort, "kube-scheduler": api.SchedulerPort,
	} {
		subset := applycore.EndpointSubset().WithPorts(applycore.EndpointPort().WithName("metrics").WithPort(port))
		for _, master := range o.Masters {
			subset.WithAddresses(applycore.EndpointAddress().WithIP(master.Address.String()).WithNodeName(master.Name))
		}
		endpoints := applycore.Endpoints(service, metav1.NamespaceSystem).WithLabels(map[string]string{"k8s-app": service}).WithSubsets(subset)
		_, err := o.Client.CoreV1().Endpoints(metav1.NamespaceSystem).Apply(ctx, endpoints, kube.Owned)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
