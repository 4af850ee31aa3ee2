package console

import (
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/prometheus"
	"github.com/installer/installer/pkg/install/internal/status"
)

func TestPagesTreatTheClustersTextAsText(t *testing.T) {
	const markup = "<b>`<i>`</b>"
	c := console{base: "/token/", source: newSource(nil)}
	c.source.latest.Store(&snapshot{Report: status.Report{
		State: "degraded", Reason: markup, Monitoring: true, Edits: []string{markup},
		Conditions: []api.Condition{{Name: "operator dns is available", Detail: markup}},
		Nodes:      []status.Node{{Name: markup, Pool: api.MasterPool, Faults: []string{markup}}},
		Alerts:     []prometheus.Alert{{Name: markup, Summary: markup}},
	}})
	for path, want := range map[string]int{
		"/token/": http.StatusOK, "/token/nodes": http.StatusOK, "/token/workloads": http.StatusServiceUnavailable,
		"/token/other": http.StatusNotFound, "/nodes": http.StatusForbidden, "/tokens/": http.StatusForbidden,
	} {
		reply := httptest.NewRecorder()
		c.guard(c.routes()).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "http://localhost:1"+path, nil))
		assert.Equal(t, want, reply.Code, path)
		assert.NotRegexp(t, "<[bi]>", reply.Body.String(), path)
		assert.Equal(t, want == http.StatusOK, strings.Contains(reply.Body.String(), "&lt;b&gt;"), path)
	}
}

func TestAFailingInitContainerIsNamed(t *testing.T) {
	waiting := func(reason string) []corev1.ContainerStatus {
		return []corev1.ContainerStatus{{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}}}
	}
	pod := corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodPending, ContainerStatuses: waiting("PodInitializing"), InitContainerStatuses: waiting("CrashLoopBackOff")}}
	assert.Equal(t, row{Kind: "Pod", State: "CrashLoopBackOff", Failing: true}, podRow(&pod))
	assert.False(t, podRow(&corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodSucceeded}}).Failing)
}

func TestAPlotKeepsItsGaps(t *testing.T) {
	points := []prometheus.Point{{Time: 0, Value: 0}, {Time: 60, Value: 100}, {Time: 120, Value: math.NaN()}, {Time: 180, Value: 150}}
	p := draw(query{unit: " ms"}, []prometheus.Series{{Points: points}}, time.Unix(0, 0), 10*time.Minute, time.Minute)
	assert.Equal(t, "200 ms", p.Top)
	assert.Equal(t, []line{{Path: "M0.0 160.0L0.0 160.0L60.0 80.0M180.0 40.0L180.0 40.0", Last: "150 ms"}}, p.Lines)
}

func TestAnnotationsAreHidden(t *testing.T) {
	response := &http.Response{Body: io.NopCloser(strings.NewReader(`{"__meta_kubernetes_pod_annotation_last":"{\"env\":\"secret\\\\\"}","job":"pods"}`))}
	require.NoError(t, hideAnnotations(response))
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.JSONEq(t, `{"__meta_kubernetes_pod_annotation_last":"hidden","job":"pods"}`, string(text))
}
