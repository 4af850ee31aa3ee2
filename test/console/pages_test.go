//go:build e2e

package console

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/installer/installer/test/internal/harness"
)

const (
	markup = `<img src=x onerror=document.title=1><script>document.title=1</script>`

	// A label cannot hold markup, so this pod has it wherever else the API allows.
	hostile = `
apiVersion: v1
kind: Pod
metadata:
  name: shop
  labels: {app: shop}
  annotations: {note: '` + markup + ` a-secret'}
spec:
  containers:
    - name: workload
      image: ` + harness.WorkloadImage + `
      command: [/workload, fail, '` + markup + `']
      env: [{name: PASSWORD, value: a-secret}]
    - {name: other, image: '<b>bold</b>'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: checkout}
spec:
  selector: {matchLabels: {app: checkout}}
  template:
    metadata: {labels: {app: checkout}}
    spec:
      serviceAccountName: missing
      containers: [{name: workload, image: ` + harness.WorkloadImage + `}]
`
	tab, enter = "\uE004", "\uE007"
)

func pagesWork(t *testing.T, r rig) {
	b := r.browser
	b.open(t, r.site.address)
	b.await(t, `The cluster is healthy`)
	b.photograph(t, "overview")
	r.KubectlIn(hostile, "apply", "-f", "-").OK(t)
	defer r.KubectlIn(hostile, "delete", "--force", "-f", "-")
	assert.Contains(t, harness.Shell(`"$1" --kubeconfig "$2" label pod shop "x=$3"`, r.Join("bin/kubectl"), r.Join("auth/kubeconfig"), markup).Output, "invalid label")

	b.errors(t)
	for _, page := range [][3]string{
		{"", "overview-again", `(?s)Last backup\s+\S+ ago.*No alert is firing.*monitoring\s+Available.*In the quorum.*the authorities`},
		{"nodes", "nodes", `worker-1\s+Ready`},
		{"workloads", "workloads", `(?s)Failing.*default/checkout\s+Short of pods\s+Deployment.*default/shop.*Namespaces.*default\s+2 failing.*kube-system\s+Well`},
		{"workloads/default", "namespace", `(?s)Pods.*default/shop.*default/exporter.*Recent warnings.*InspectFailed`},
		{"workloads/default/shop", "pod", `(?s)<b>bold</b>.*app=shop.*` + markup + `.*Events.*<b>bold</b>`},
		{"metrics?span=15m", "metrics", `(?s)CPU in use.*master-0 \d.*Memory in use.*master-0 \d.*Fullest disk.*master-0 \d.*API latency.*GET \d.*disk writes.*:9979 \d.*database.*:9979 \d`},
	} {
		b.open(t, r.site.address+page[0])
		b.await(t, page[2])
		assert.NotContains(t, r.site.get(t, page[0]), "a-secret")
		assert.Zero(t, evaluate[int](t, b, `document.querySelectorAll("main img, main script, pre *").length`), page[0])
		assert.Contains(t, evaluate[string](t, b, "document.title"), "demo")
		b.photograph(t, page[1])
		b.look(t, 380, "dark")
		assert.Equal(t, 380, evaluate[int](t, b, "document.documentElement.scrollWidth"), page[0])
		b.photograph(t, page[1]+"-narrow")
		b.look(t, 1200, "light")
	}
	assert.Empty(t, b.errors(t))

	// Past the skip link, the name and two entries of the menu.
	b.open(t, r.site.address)
	b.press(t, tab, tab, tab, tab, tab, enter)
	b.await(t, `Namespaces`)

	b.open(t, r.site.address+"metrics")
	b.open(t, evaluate[string](t, b, `document.querySelector("a[aria-label^='Explore CPU']").href`))
	b.await(t, `(?s)node_cpu_seconds_total.*master-0`)
	b.photograph(t, "prometheus")
	b.open(t, r.site.address+"alertmanager/")
	b.await(t, `No alert groups found`)
}

func TestConsoleWantsItsTokenAndHost(t *testing.T) {
	d := harness.NewDir(t, harness.LocalConfig("demo", 1, 1))
	s, other := startConsole(t, d), startConsole(t, d)
	assert.Contains(t, s.get(t, ""), "There is no cluster")
	assert.Contains(t, s.get(t, "metrics"), "need the add-on monitoring")

	split := func(s site) (root, token string) {
		n := strings.LastIndex(strings.TrimSuffix(s.address, "/"), "/") + 1
		return s.address[:n], s.address[n:]
	}
	root, token := split(s)
	_, otherToken := split(other)
	for _, path := range []string{"", "nodes", "static/console.css", otherToken, token[:len(token)-2] + "/", token[:len(token)-1] + "x/"} {
		code, body := send(t, site{address: root}.request(t, http.MethodGet, path))
		assert.Equal(t, http.StatusForbidden, code, path)
		assert.NotContains(t, body, token)
	}
	rebound := s.request(t, http.MethodGet, "")
	rebound.Host = "rebound.example"
	code, _ := send(t, rebound)
	assert.Equal(t, http.StatusForbidden, code)
	assert.Equal(t, 1, harness.Shell(`grep -r "$1" "$2"`, token[:len(token)-1], d.Path).Code, "the token is in no file")
}
