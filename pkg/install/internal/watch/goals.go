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

var installGoal = goal{
	sources: []source{
		{resource: api.ConfigResource("clusteroperators")},
		{resource: api.ConfigResource("clusterversions"), selector: "metadata.name=" + api.ClusterVersionName},
	},
	judge: judgeInstall,
}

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
	if data[api.BootstrapStatusKey] == api.BootstrapRejected {
		return conditions, fmt.Errorf("the cluster rejects %s\nRun `destroy cluster`, mend the manifest, and create the cluster again", unmet(conditions)[0].Detail)
	}
	return conditions, nil
}

func judgeInstall(objects []unstructured.Unstructured) ([]api.Condition, error) {
	var conditions []api.Condition
	version := api.Condition{Name: "the cluster version is available", Detail: "no master has reported yet"}
	for _, object := range objects {
		if object.GetKind() == "ClusterVersion" {
			version = settled(version.Name, &object, api.Failing)
			if report, _ := api.ReportOf(&object); version.Met && report.ObservedGeneration < object.GetGeneration() {
				version.Met, version.Detail = false, "no master has reported since the last change"
			}
		} else {
			conditions = append(conditions, settled(operatorAvailable(object.GetName()), &object, api.Degraded))
		}
	}
	return append(conditions, version), nil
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
