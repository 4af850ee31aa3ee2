package watch

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/installer/installer/pkg/api"
)

var bootstrapGoal = goal{
	sources: []source{{
		resource:  schema.GroupVersionResource{Version: "v1", Resource: "configmaps"},
		namespace: metav1.NamespaceSystem,
		selector:  "metadata.name=" + api.BootstrapConfigMap,
	}},
	judge: judgeBootstrap,
}

func installGoal(nodesAway bool) goal {
	return goal{
		// A master writes the ClusterVersion last, so the operators that are read after it are no older.
		sources: []source{
			{resource: api.ConfigResource("clusterversions"), selector: "metadata.name=" + api.ClusterVersionName},
			{resource: api.ConfigResource("clusteroperators")},
		},
		judge: func(objects []unstructured.Unstructured) ([]api.Condition, error) {
			return judgeInstall(objects, nodesAway), nil
		},
		reports: true,
	}
}

const versionAvailable = "the cluster version is available"

const notReported = "the bootstrap machine has not reported yet"

func judgeBootstrap(configMaps []unstructured.Unstructured) ([]api.Condition, error) {
	complete := api.Condition{Name: "bootstrap is complete"}
	if len(configMaps) == 0 {
		complete.Detail = notReported
		return []api.Condition{complete}, nil
	}
	data, _, _ := unstructured.NestedStringMap(configMaps[0].Object, "data")
	var conditions []api.Condition
	// The status alone decides; the conditions only tell how far it is.
	_ = json.Unmarshal([]byte(data[api.BootstrapConditionsKey]), &conditions)
	complete.Met = data[api.BootstrapStatusKey] == api.BootstrapComplete
	conditions = append(conditions, complete)
	if _, replaced := data[api.BootstrapManifestsKey]; data[api.BootstrapStatusKey] == api.BootstrapRejected && !replaced {
		return conditions, fmt.Errorf("the cluster rejects %s\nMend or remove the manifest, and run `create cluster` again", unmet(conditions)[0].Detail)
	}
	return conditions, nil
}

func judgeInstall(objects []unstructured.Unstructured, nodesAway bool) []api.Condition {
	var conditions []api.Condition
	var probed bool
	version := api.Condition{Name: versionAvailable, Detail: "no master has reported yet"}
	for _, object := range objects {
		switch name := object.GetName(); {
		case object.GetKind() == "ClusterVersion":
			version = settled(version.Name, &object, api.Failing)
			report, _ := api.ReportOf(&object)
			probed = report.ProbedGeneration >= object.GetGeneration()
			if version.Met && report.ObservedGeneration < object.GetGeneration() {
				version.Met, version.Detail = false, "no master has reported since the last change"
			}
		case !nodesAway || name != "nodes" && name != "machine-config":
			conditions = append(conditions, settled(operatorAvailable(name), &object, api.Degraded))
		}
	}
	if nodesAway && probed && len(conditions) > 0 && len(unmet(conditions)) == 0 {
		version = api.Condition{Name: version.Name, Met: true}
	}
	return append(conditions, version)
}

func operatorAvailable(name string) string { return "operator " + name + " is available" }

// settled is met when the object is Available, not Progressing, and free of the fault.
func settled(name string, object *unstructured.Unstructured, fault string) api.Condition {
	report, err := api.ReportOf(object)
	if err != nil {
		return api.Condition{Name: name, Detail: err.Error()}
	}
	for _, want := range []metav1.Condition{
		{Type: api.Available, Status: metav1.ConditionTrue},
		{Type: fault, Status: metav1.ConditionFalse},
		{Type: api.Progressing, Status: metav1.ConditionFalse},
	} {
		switch got := meta.FindStatusCondition(report.Conditions, want.Type); {
		case got == nil:
			return api.Condition{Name: name, Detail: "it has not reported yet"}
		case got.Status != want.Status:
			return api.Condition{Name: name, Detail: got.Message}
		}
	}
	return api.Condition{Name: name, Met: true}
}
