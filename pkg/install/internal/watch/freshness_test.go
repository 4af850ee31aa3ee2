package watch

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"testing"
	"time"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// reporting is a cluster whose clock is years behind this host's. Its ClusterVersion is at generation 2.
type reporting struct {
	version, lease string
	// degraded names an operator.
	degraded string
}

var mastersNow = time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)

func (r reporting) serve(t *testing.T) []byte {
	conditions := func(fault string, holds bool) string {
		return fmt.Sprintf(`"conditions": [{"type": "Available", "status": "True"}, {"type": "Progressing", "status": "False"}, {"type": %q, "status": %q}]`,
			fault, map[bool]string{true: "True", false: "False"}[holds])
	}
	operator := func(name string) string {
		return fmt.Sprintf(`{"metadata": {"name": %q}, "status": {%s}}`, name, conditions("Degraded", name == r.degraded))
	}
	lists := map[string][2]string{
		"clusterversions":  {"ClusterVersion", fmt.Sprintf(`{"metadata": {"name": "version", "generation": 2}, "status": {%s, %s}}`, r.version, conditions("Failing", r.degraded != ""))},
		"clusteroperators": {"ClusterOperator", operator("dns") + "," + operator("nodes")},
		"leases":           {"Lease", r.lease},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Date", mastersNow.Format(http.TimeFormat))
		if request.Method == http.MethodPost {
			w.WriteHeader(http.StatusConflict)
			return
		}
		list := lists[path.Base(request.URL.Path)]
		fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "%sList", "items": [%s]}`, list[0], list[1])
	}))
	t.Cleanup(server.Close)
	return kubeconfigFor(server.URL)
}

func TestWhichReportsAreBelieved(t *testing.T) {
	const reached, recent, old = `"observedGeneration": 2`, `"2020-01-01T11:59:50Z"`, `"2020-01-01T11:58:00Z"`
	probed := func(generation int) string {
		return fmt.Sprintf(`"probedGeneration": %d, "probedAt": %s`, generation, recent)
	}
	for name, c := range map[string]struct {
		reporting
		away bool
		met  bool
	}{
		"a recent one":                {reporting{version: reached + `, "probedAt": ` + recent}, false, true},
		"an old one":                  {reporting{version: reached + `, "probedAt": ` + old}, false, false},
		"no time, and a live lease":   {reporting{version: reached, lease: `{"spec": {"renewTime": ` + recent + `}}`}, false, true},
		"no time, and an old lease":   {reporting{version: reached, lease: `{"spec": {"renewTime": ` + old + `}}`}, false, false},
		"no time and no lease":        {reporting{version: reached}, false, false},
		"a node is missing":           {reporting{version: probed(2), degraded: "nodes"}, false, false},
		"it is known to be away":      {reporting{version: probed(2), degraded: "nodes"}, true, true},
		"the probes are too early":    {reporting{version: probed(1), degraded: "nodes"}, true, false},
		"more than the node is wrong": {reporting{version: probed(2), degraded: "dns"}, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			client, err := connect(c.serve(t))
			require.NoError(t, err)
			conditions := look(t.Context(), client, installGoal(c.away)).conditions
			require.True(t, conditions[0].Met, conditions)
			assert.Equal(t, c.met, conditions[len(conditions)-1].Met, conditions)
		})
	}
}

func TestAQuietWaitLogsNothingThatHeldAtOnce(t *testing.T) {
	kubeconfig := reporting{version: `"observedGeneration": 2, "probedAt": "2020-01-01T12:00:00Z"`}.serve(t)
	for quiet, lines := range map[bool]int{true: 0, false: 3} {
		log, hook := test.NewNullLogger()
		require.NoError(t, Install(t.Context(), log, nil, Cluster{Kubeconfig: kubeconfig, Quiet: quiet}))
		assert.Len(t, hook.AllEntries(), lines)
	}
}
