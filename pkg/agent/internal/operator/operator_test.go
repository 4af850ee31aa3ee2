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
	change := target{generation: 2, pending: true}
	for _, step := range []struct {
		name              string
		target            target
		seen              finding
		operator, version string
	}{
		{"starting", target{}, finding{failures: fault}, "Progressing", "Progressing"},
		{"working, but with a part missing", target{}, finding{available: true, failures: fault}, "Available Progressing", "Progressing"},
		{"healthy", target{}, finding{available: true}, "Available", "Available"},
		{"a part fails", target{}, finding{available: true, failures: fault}, "Available Degraded", "Available Failing"},
		{"all of it fails", target{}, finding{failures: fault}, "Degraded", "Failing"},
		{"a change does not hide it", change, finding{failures: fault}, "Degraded", "Progressing Failing"},
		{"mended", target{}, finding{available: true}, "Available", "Available"},
		{"a node has another revision", target{}, finding{available: true, underway: fault}, "Available Progressing", "Available Progressing"},
		{"the new pools have not arrived", target{generation: 2, pending: true, poolsMissing: true}, finding{available: true}, "Available", "Available Progressing"},
		{"a new node is on its way", change, finding{available: true, failures: fault}, "Available Progressing", "Available Progressing"},
		{"it is there", change, finding{available: true}, "Available", "Available"},
	} {
		step.seen.name = "etcd"
		operator = operatorReport(operator, step.seen, "1.34.3", step.target)
		version = versionReport(version, []finding{{name: "dns", available: true}, step.seen}, "1.34.3", step.target, time.Now())
		assert.Equal(t, step.operator, holding(operator), step.name)
		assert.Equal(t, step.version, holding(version), step.name)
		assert.Equal(t, step.name == "it is there", version.ObservedGeneration == 2, step.name)
	}
}

func TestHistoryHasEachUpgrade(t *testing.T) {
	var version api.Report
	report := func(want target) (history string) {
		version = versionReport(version, []finding{{name: "dns", available: true}}, "1.34.3", want, time.Now())
		for _, update := range version.History {
			history += update.Version + " " + update.State + ", "
		}
		return history + holding(version)
	}
	assert.Equal(t, "1.34.3 Completed, Available", report(target{}))
	assert.Equal(t, "1.35.12 Partial, 1.34.3 Completed, Available Progressing", report(target{desired: "1.35.12", updating: true}))
	assert.Equal(t, "1.35.12", version.Desired.Version)
	report(target{desired: "1.34.3", updating: true})
	assert.Equal(t, "1.34.3 Completed, 1.35.12 Partial, 1.34.3 Completed, Available", report(target{desired: "1.34.3"}))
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
			got := withRoles(withRoles(node, c.master, false, controlPlaneRole), c.master, c.schedulable, masterRole)
			assert.Equal(t, c.labels, slices.Sorted(maps.Keys(got.Labels)))
			assert.Len(t, got.Spec.Taints, c.taints)
		})
	}
}

func TestAControlPlaneTaintOfTheUsersStays(t *testing.T) {
	node := &corev1.Node{Spec: corev1.NodeSpec{Taints: []corev1.Taint{{Key: controlPlaneRole, Effect: corev1.TaintEffectNoSchedule}}}}
	assert.Len(t, withRoles(node, true, false, masterRole).Spec.Taints, 2)
}

func TestAPoolTakesBackOnlyWhatItGave(t *testing.T) {
	own := corev1.Taint{Key: "own", Effect: corev1.TaintEffectNoSchedule}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"own": "x", "a": "1"}},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{own, {Key: "a", Effect: corev1.TaintEffectNoSchedule}}},
	}
	pool := api.Pool{Name: "worker", Labels: map[string]string{"a": "1", "b": "2"}, Taints: []api.Taint{{Key: "a", Effect: "NoSchedule"}, {Key: "b", Effect: "NoExecute"}}}
	assert.False(t, followsPool(node, pool))
	applyPool(node, pool)
	assert.True(t, followsPool(node, pool))
	assert.Len(t, node.Spec.Taints, 3)

	applyPool(node, api.Pool{Name: "worker", Labels: map[string]string{"b": "3"}, Taints: []api.Taint{{Key: "b", Value: "new", Effect: "NoExecute"}}})
	assert.Equal(t, map[string]string{"own": "x", "b": "3", workerRole: ""}, node.Labels)
	assert.Equal(t, []corev1.Taint{own, {Key: "b", Value: "new", Effect: corev1.TaintEffectNoExecute}}, node.Spec.Taints)

	applyPool(node, api.Pool{Name: "worker"})
	assert.Equal(t, map[string]string{"own": "x", workerRole: ""}, node.Labels)
	assert.Equal(t, []corev1.Taint{own}, node.Spec.Taints)
	assert.Empty(t, node.Annotations)
}

func TestATimeAloneIsSeldomWritten(t *testing.T) {
	now := time.Now()
	old := api.Report{ProbedAt: &metav1.Time{Time: now}}
	assert.Equal(t, old, dated(old, api.Report{}, target{readAt: now.Add(time.Second)}, time.Minute))
	assert.Equal(t, now.Add(time.Minute), dated(old, api.Report{}, target{readAt: now.Add(time.Minute)}, time.Minute).ProbedAt.Time)
	assert.Equal(t, now.Add(time.Second), dated(old, api.Report{ProbedGeneration: 2}, target{readAt: now.Add(time.Second)}, time.Minute).ProbedAt.Time)
}
