package operator

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/installer/installer/pkg/api"
)

func holding(report api.Report) string {
	var types []string
	for _, c := range report.Conditions {
		if c.Status == metav1.ConditionTrue {
			types = append(types, c.Type)
		}
	}
	return strings.Join(types, " ")
}

func TestReportsOverAClustersLife(t *testing.T) {
	fault := []error{errors.New("master-2 is down")}
	var operator, version api.Report
	change := aim{generation: 2, pending: true}
	for _, step := range []struct {
		name              string
		aim               aim
		seen              finding
		operator, version string
	}{
		{"starting", aim{}, finding{failures: fault}, "Progressing", "Progressing"},
		{"working, but not whole yet", aim{}, finding{available: true, failures: fault}, "Available Progressing", "Progressing"},
		{"whole", aim{}, finding{available: true}, "Available", "Available"},
		{"a part fails", aim{}, finding{available: true, failures: fault}, "Available Degraded", "Available Failing"},
		{"all of it fails", aim{}, finding{failures: fault}, "Degraded", "Failing"},
		{"a change does not hide it", change, finding{failures: fault}, "Degraded", "Progressing Failing"},
		{"mended", aim{}, finding{available: true}, "Available", "Available"},
		{"the new pools have not arrived", aim{generation: 2, pending: true, unknown: true}, finding{available: true}, "Available", "Available Progressing"},
		{"a new node is on its way", change, finding{available: true, failures: fault}, "Available Progressing", "Available Progressing"},
		{"it is there", change, finding{available: true}, "Available", "Available"},
	} {
		operator = operatorReport(operator, step.seen, "1.34.3", step.aim)
		version = versionReport(version, []finding{{name: "dns", available: true}, step.seen}, "1.34.3", step.aim, time.Now())
		assert.Equal(t, step.operator, holding(operator), step.name)
		assert.Equal(t, step.version, holding(version), step.name)
		assert.Equal(t, step.name == "it is there", version.ObservedGeneration == 2, step.name)
	}
}

func TestRoles(t *testing.T) {
	for _, c := range []struct {
		name                string
		master, schedulable bool
		labels              []string
		taints              int
	}{
		{"a worker that calls itself master", false, false, []string{"colour", workerRole}, 1},
		{"a master", true, false, []string{"colour", controlPlaneRole, masterRole}, 2},
		{"a schedulable master", true, true, []string{"colour", controlPlaneRole, masterRole, workerRole}, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			node := &corev1.Node{
				ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"colour": "red", masterRole: ""}},
				Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: "own", Effect: corev1.TaintEffectNoSchedule}}},
			}
			got := withRoles(withRoles(node, c.master, false), c.master, c.schedulable)
			assert.Equal(t, c.labels, slices.Sorted(maps.Keys(got.Labels)))
			assert.Len(t, got.Spec.Taints, c.taints)
		})
	}
}
