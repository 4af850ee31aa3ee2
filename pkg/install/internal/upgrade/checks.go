package upgrade

import (
	"encoding/json"
	"fmt"
	"regexp"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/installer/installer/internal/versions"
	"github.com/installer/installer/pkg/api"
)

// StuckBudgets names the disruption budgets that would allow no eviction even with all their pods Ready.
func StuckBudgets(budgets []policyv1.PodDisruptionBudget) (faults []string) {
	for _, budget := range budgets {
		if status := budget.Status; status.ExpectedPods > 0 && status.DesiredHealthy >= status.ExpectedPods {
			faults = append(faults, fmt.Sprintf("the PodDisruptionBudget %s/%s needs %d of %d pods, so no drain can end; raise their number, or lower the budget",
				budget.Namespace, budget.Name, status.DesiredHealthy, status.ExpectedPods))
		}
	}
	return faults
}

var (
	deprecatedRequest = regexp.MustCompile(`(?m)^apiserver_requested_deprecated_apis\{(.*)\} 1$`)
	metricLabel       = regexp.MustCompile(`(\w+)="(.*?)"`)
)

// RemovedInMetrics names the APIs that clients have asked an API server for, and that the minor lacks.
func RemovedInMetrics(metrics, minor string) (faults []string) {
	for _, line := range deprecatedRequest.FindAllStringSubmatch(metrics, -1) {
		labels := map[string]string{}
		for _, label := range metricLabel.FindAllStringSubmatch(line[1], -1) {
			labels[label[1]] = label[2]
		}
		if removed := labels["removed_release"]; removed != "" && versions.MinorsApart(removed, minor) >= 0 {
			faults = append(faults, fmt.Sprintf("a client uses %s of %s/%s, which %s removes; move it to a later version, and turn that one off in kubernetes.apiServer.runtimeConfig",
				labels["resource"], labels["group"], labels["version"], removed))
		}
	}
	return faults
}

// RemovedInManifests names the manifests whose kind the minor no longer has in that version.
func RemovedInManifests(manifests []api.Manifest, minor string) (faults []string) {
	for _, manifest := range manifests {
		var kind metav1.TypeMeta
		_ = json.Unmarshal(manifest.Object, &kind) // it was parsed when it was read
		object, _ := scheme.Scheme.New(kind.GroupVersionKind())
		lifecycle, ends := object.(interface{ APILifecycleRemoved() (major, minor int) })
		if !ends {
			continue
		}
		major, last := lifecycle.APILifecycleRemoved()
		if removed := fmt.Sprintf("%d.%d", major, last); versions.MinorsApart(removed, minor) >= 0 {
			faults = append(faults, fmt.Sprintf("%s has a %s of %s, which %s removes; give it a later apiVersion", manifest.Source, kind.Kind, kind.APIVersion, removed))
		}
	}
	return faults
}
