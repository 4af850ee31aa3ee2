package live

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/installer/installer/pkg/api"
)

// CheckHealth fails unless every Node is Ready, and every ClusterOperator is available and not degraded.
func (c *Cluster) CheckHealth(ctx context.Context) error {
	nodes, err := c.listNodes(ctx)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		if !node.Ready {
			return fmt.Errorf("%s is not Ready; bring it back, or delete its Node", node.Name)
		}
	}
	operators, err := c.Dynamic.Resource(api.ConfigResource("clusteroperators")).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, operator := range operators.Items {
		report, err := api.ReportOf(&operator)
		if err != nil {
			return err
		}
		if available := meta.FindStatusCondition(report.Conditions, api.Available); available != nil &&
			(available.Status != metav1.ConditionTrue || meta.IsStatusConditionTrue(report.Conditions, api.Degraded)) {
			return fmt.Errorf("operator %s is not healthy: %s", operator.GetName(), available.Message)
		}
	}
	return nil
}

// ServedMinor is the minor that an API server behaves as. It is empty if that does not say.
func (c *Cluster) ServedMinor(ctx context.Context) (minor string, err error) {
	err = c.Retry(ctx, "reading the cluster's version", func(context.Context) error {
		info, err := c.Kube.Discovery().ServerVersion()
		if err == nil && info.EmulationMinor != "" {
			minor = info.EmulationMajor + "." + info.EmulationMinor
		}
		return err
	})
	return minor, err
}

// Budgets lists the disruption budgets of all namespaces.
func (c *Cluster) Budgets(ctx context.Context) (budgets []policyv1.PodDisruptionBudget, err error) {
	err = c.Retry(ctx, "reading the disruption budgets", func(ctx context.Context) error {
		list, err := c.Kube.PolicyV1().PodDisruptionBudgets("").List(ctx, metav1.ListOptions{})
		if err == nil {
			budgets = list.Items
		}
		return err
	})
	return budgets, err
}

// PoliciesAllowingOnly names the NetworkPolicies that let pods call one port, or let that port of kube-system be called, and do not name another.
func (c *Cluster) PoliciesAllowingOnly(ctx context.Context, port, other int) (names []string, err error) {
	list, err := c.Kube.NetworkingV1().NetworkPolicies("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	hasOnly := func(ports []networkingv1.NetworkPolicyPort) bool {
		has := func(number int) bool {
			return slices.ContainsFunc(ports, func(p networkingv1.NetworkPolicyPort) bool { return p.Port != nil && p.Port.IntValue() == number })
		}
		return has(port) && !has(other)
	}
	for _, policy := range list.Items {
		var egress, ingress []networkingv1.NetworkPolicyPort
		for _, rule := range policy.Spec.Egress {
			egress = append(egress, rule.Ports...)
		}
		for _, rule := range policy.Spec.Ingress {
			ingress = append(ingress, rule.Ports...)
		}
		if hasOnly(egress) || hasOnly(ingress) && policy.Namespace == metav1.NamespaceSystem {
			names = append(names, policy.Namespace+"/"+policy.Name)
		}
	}
	return names, nil
}

var startTime = regexp.MustCompile(`(?m)^process_start_time_seconds .*$`)

// APIMetrics returns the metrics of as many of the API servers as new connections through their balancer lead to.
func (c *Cluster) APIMetrics(ctx context.Context, servers int) ([]string, error) {
	byStart := map[string]string{}
	for tries := 0; len(byStart) < servers && tries < 8*servers; tries++ {
		err := c.Retry(ctx, "reading the API servers' metrics", func(ctx context.Context) error {
			metrics, err := c.Scrape(ctx)
			if err == nil {
				byStart[string(startTime.Find(metrics))] = string(metrics)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.Collect(maps.Values(byStart)), nil
}

func (c *Cluster) scrape(ctx context.Context) ([]byte, error) {
	config := rest.CopyConfig(c.Config)
	// HTTP/1.1 with this header gives each request a connection of its own.
	config.NextProtos = []string{"http/1.1"}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return client.RESTClient().Get().AbsPath("/metrics").SetHeader("Connection", "close").DoRaw(ctx)
}

// SetDesired names the version that the ClusterVersion is to report. It is Progressing for as long as updating is set.
func (c *Cluster) SetDesired(ctx context.Context, version string, updating bool) error {
	return c.patchVersion(ctx, fmt.Appendf(nil, `{"spec": {"desiredUpdate": {"version": %q}, "updating": %t}}`, version, updating))
}
