//go:build e2e

package console

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

const (
	// receiverAddress is the test's host. The path stands for a secret.
	receiverAddress = "198.51.100.1:5001"
	receiverPath    = "/a-secret-of-the-webhook"

	monitored = `addons: [ingress, monitoring, storage]
monitoring:
  retention: 2d
  volumeSize: 1Gi
  rules: |
    groups:
    - name: mine
      rules:
      - {record: "mine:nodes", expr: count(kube_node_info)}
  alertmanager: |
    route: {receiver: test, group_by: ["..."], group_wait: 1s}
    receivers:
    - name: test
      webhook_configs: [{url: "http://` + receiverAddress + receiverPath + `"}]
`
)

// receiver has each alert that it was sent as its name and summary.
type receiver struct {
	sync.Mutex
	alerts []string
}

func startReceiver(t *testing.T) *receiver {
	r := new(receiver)
	listener, err := net.Listen("tcp", receiverAddress)
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() { _ = http.Serve(listener, r) }()
	return r
}

func (r *receiver) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	var message struct {
		Alerts []struct{ Labels, Annotations map[string]string }
	}
	_ = json.NewDecoder(request.Body).Decode(&message)
	r.Lock()
	defer r.Unlock()
	for _, alert := range message.Alerts {
		r.alerts = append(r.alerts, alert.Labels["alertname"]+": "+alert.Annotations["summary"])
	}
}

func (r *receiver) got() string {
	r.Lock()
	defer r.Unlock()
	return strings.Join(r.alerts, "\n")
}

type rig struct {
	*harness.Dir
	site     site
	browser  browser
	receiver *receiver
}

func TestCluster(t *testing.T) {
	r := rig{Dir: harness.NewDir(t, harness.LocalConfig("demo", 1, 2)+monitored), receiver: startReceiver(t), browser: startBrowser(t)}
	r.site = startConsole(t, r.Dir)
	for _, step := range []struct {
		name string
		test func(*testing.T, rig)
	}{
		{"an open page follows the install", pageFollowsTheInstall},
		{"every target is up, and no alert fires", targetsAreUp},
		{"nothing is reachable without a login", loginsAreNeeded},
		{"the browser walks each page", pagesWork},
		{"an open page follows a rollout", pageFollowsARollout},
		{"a stopped worker and a full etcd fire their alerts", alertsFire},
		{"the console tells how the nodes are while the API is away", apiIsAway},
	} {
		in := r
		t.Run(step.name, func(t *testing.T) { in.Dir = r.In(t); step.test(t, in) })
	}
}

func pageFollowsTheInstall(t *testing.T, r rig) {
	r.browser.open(t, r.site.address+"nodes")
	assert.Contains(t, r.browser.text(t), "This directory has no cluster yet")
	create := r.Start("create", "cluster", "--timeout", "8m")
	r.browser.await(t, `(?s)The install.*Waiting\s+The API answers.*master-0.*Running`)
	r.browser.photograph(t, "install")
	t.Log(create.Wait().OK(t))
	r.browser.await(t, `(?s)Pool master.*1 of 1 have revision.*Pool worker.*2 of 2 have revision`)
	r.Install("load", "image", harness.WorkloadArchive(t)).OK(t)
}

const annotated = `
apiVersion: v1
kind: Pod
metadata:
  name: exporter
  labels: {app: exporter}
  annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080", prometheus.io/path: /of-the-pod}
spec:
  terminationGracePeriodSeconds: 0
  containers: [{name: workload, image: ` + harness.WorkloadImage + `, command: [/workload, metrics]}]
---
apiVersion: v1
kind: Service
metadata:
  name: exporter
  annotations: {prometheus.io/scrape: "true"}
spec: {selector: {app: exporter}, ports: [{port: 8080}]}
`

func targetsAreUp(t *testing.T, r rig) {
	r.KubectlIn(annotated, "apply", "-f", "-").OK(t)
	r.BackUp()
	harness.Eventually(t, func(t *assert.CollectT) {
		up := map[string]any{}
		for _, s := range r.site.query(t, "sum by (job) (up) and min by (job) (up) == 1") {
			up[s.Labels["job"]] = s.Value[1]
		}
		assert.Equal(t, map[string]any{
			"alertmanager": "1", "apiserver": "1", "cluster-agent": "3", "containers": "3", "coredns": "1", "etcd": "1", "ingress": "4", "kube-controller-manager": "1",
			"kube-scheduler": "1", "kube-state-metrics": "1", "kubelet": "3", "node": "3", "pods": "1", "prometheus": "1", "services": "1",
		}, up)
		// A rule over a metric that does not exist would never fire.
		for _, metric := range metricsOfTheRules(t) {
			if !slices.Contains([]string{"kubelet_volume_stats_available_bytes", "kubelet_volume_stats_capacity_bytes", "kube_pod_container_status_waiting_reason"}, metric) {
				assert.NotEmpty(t, r.site.query(t, "count("+metric+")"), metric)
			}
		}
		assert.Len(t, r.site.query(t, `{__name__="mine:nodes"} == 3`), 1)
	})
	assert.Len(t, r.site.query(t, `workload_scraped{path=~"/of-the-pod|/metrics", authorization=""}`), 2, "a user's target gets no token")
	assert.Empty(t, r.site.query(t, `ALERTS{alertstate="firing"}`))
	assert.Empty(t, r.receiver.got())
	assert.Contains(t, r.site.get(t, "prometheus/api/v1/status/runtimeinfo"), `"storageRetention":"2d or 819MiB"`)
	assert.Equal(t, "Bound", r.Get(t, "pvc/prometheus", "{.status.phase}", "-n", "openshift-monitoring"))
	status := r.Install("status", "--check").OK(t)
	assert.Contains(t, status, "[x] operator monitoring is available")
	assert.Contains(t, status, "Last backup: ")
	assert.NotContains(t, status, "lerts")
}

func loginsAreNeeded(t *testing.T, r rig) {
	const refused = 7
	worker := r.Machine("worker-0")
	pod := r.Get(t, "pods", "{.items[0].status.podIP}", "-n", "openshift-monitoring", "-l", "k8s-app=prometheus")
	for _, address := range []string{pod + ":9090", pod + ":9093", pod + ":9094", pod + ":8080", pod + ":8081", r.NodeAddress("worker-1") + ":22628"} {
		assert.Equal(t, refused, worker.Exec("curl", "-sS", "-m", "5", "http://"+address).Code, address)
	}
	token := strings.TrimSpace(r.Kubectl("create", "token", "default").OK(t))
	for _, path := range []string{"/metrics", "/metrics/node"} {
		url := "https://" + r.NodeAddress("worker-1") + ":9258" + path
		assert.Contains(t, worker.Exec("curl", "-ksS", url).Output, "Unauthorized")
		assert.Contains(t, worker.Exec("curl", "-ksS", "-H", "Authorization: Bearer "+token, url).Output, "Forbidden")
	}
	for _, kind := range []string{"secrets", "configmaps"} {
		assert.Contains(t, r.Kubectl("auth", "can-i", "list", kind, "--as", "system:serviceaccount:openshift-monitoring:prometheus").Output, "no")
	}

	for _, change := range [][2]string{{"POST", "alertmanager/api/v2/silences"}, {"POST", "prometheus/-/reload"}, {"DELETE", "workloads/default/exporter"}} {
		code, _ := send(t, r.site.request(t, change[0], change[1]))
		assert.Equal(t, http.StatusMethodNotAllowed, code, change)
	}
	code, _ := send(t, r.site.request(t, "GET", "alertmanager/debug/pprof/heap"))
	assert.Equal(t, http.StatusNotFound, code)
	targets := r.site.get(t, "prometheus/api/v1/targets")
	assert.Contains(t, targets, `last_applied_configuration":"hidden"`)
	assert.NotContains(t, targets, `command`)
	assert.NotContains(t, r.site.get(t, "alertmanager/api/v2/status"), receiverPath)
	assert.NotContains(t, r.Read(".openshift_install.log"), receiverPath)
	assert.NotContains(t, r.Kubectl("get", "configmaps", "--all-namespaces", "-o", "yaml").OK(t), receiverPath)
}

func pageFollowsARollout(t *testing.T, r rig) {
	r.browser.open(t, r.site.address+"nodes")
	r.Edit(harness.ConfigFile, "name: worker,", "name: worker, kubelet: {maxPods: 77},")
	r.Edit(harness.ConfigFile, "mine:nodes", "mine:renamed")
	r.browser.await(t, `(?s)Edits that are not applied yet.*compute\[0\]\.kubelet`)
	before := r.Get(t, r.Machine("worker-0").Node(), "{.metadata.annotations}")
	pod := r.Get(t, "pods", "{.items[0].metadata.name}", "-n", "openshift-monitoring", "-l", "k8s-app=prometheus")

	// The second worker is slow, so that the page is sure to catch it.
	r.Machine("worker-1").Exec("sh", "-ec", `mkdir -p /run/systemd/system/kubelet.service.d
		printf '[Service]\nExecStartPre=/bin/sleep 12\n' >/run/systemd/system/kubelet.service.d/slow.conf; systemctl daemon-reload`).OK(t)
	change := r.Start("create", "cluster", "--timeout", "5m")
	r.browser.await(t, `(?s)1 of 2 have revision.*worker-0\s+Ready.*worker-1\s+Updating`)
	assert.NotContains(t, r.browser.text(t), "worker-0 does not have")
	assert.Contains(t, r.browser.text(t), "n installer is at work")
	r.browser.photograph(t, "rollout")
	change.Wait().OK(t)
	r.browser.await(t, `2 of 2 have revision`)
	assert.NotEqual(t, before, r.Get(t, r.Machine("worker-0").Node(), "{.metadata.annotations}"))
	harness.Eventually(t, func(t *assert.CollectT) { assert.NotContains(t, r.browser.text(t), "Edits that are not") })
	r.Kubectl("get", "pod", pod, "-n", "openshift-monitoring").OK(t)
}

func alertsFire(t *testing.T, r rig) {
	r.Machine("master-0").Exec("sh", "-ec", `mkdir -p /run/systemd/system/etcd.service.d
		printf '[Service]\nEnvironment=ETCD_QUOTA_BACKEND_BYTES=30000000\n' >/run/systemd/system/etcd.service.d/quota.conf
		systemctl daemon-reload; systemctl restart etcd`).OK(t)
	r.Machine("worker-1").PowerOff(t)
	harness.Eventually(t, func(t *assert.CollectT) { r.Kubectl("get", "--raw", "/readyz").OK(t) })
	size := regexp.MustCompile(`(?m)^apiserver_storage_size_bytes\S* (\S+)`)
	// The master defragments etcd, so it takes more than one round to keep it over 80% of its quota.
	fillers := 0
	harness.Eventually(t, func(t *assert.CollectT) {
		used, _ := strconv.ParseFloat(size.FindStringSubmatch(r.Kubectl("get", "--raw", "/metrics").OK(t))[1], 64)
		if fillers++; used < 25e6 {
			r.KubectlIn(strings.Repeat("x", 900_000), "create", "secret", "generic", fmt.Sprint("filler-", fillers), "--from-file=text=/dev/stdin").OK(t)
		}
		assert.Contains(t, r.receiver.got(), "EtcdNearlyFull: etcd on", "%.0f bytes", used)
	})
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, r.receiver.got(), "NodeDown: The node "+r.Machine("worker-1").Name()+" is not Ready.")
	})
	assert.Len(t, strings.Split(r.receiver.got(), "\n"), 2, "and no other")
	assert.Regexp(t, `Firing alerts\n +EtcdNearlyFull +critical .*\n +NodeDown +warning`, r.Install("status").OK(t))
	r.browser.open(t, r.site.address)
	r.browser.await(t, `(?s)The cluster needs attention.*start cluster.*EtcdNearlyFull.*NodeDown`)
	r.browser.photograph(t, "alerts")
	assert.NotEmpty(t, r.site.query(t, `{__name__="mine:renamed"}`), "an edit of the rules has arrived in the same pod")
}

func apiIsAway(t *testing.T, r rig) {
	r.Machine("master-0").Exec("sh", "-c", "systemctl kill --signal STOP kube-apiserver").OK(t)
	r.browser.open(t, r.site.address+"nodes")
	r.browser.await(t, `(?s)The API does not answer, so this is what the nodes' own agents say.*master-0`)
	r.browser.photograph(t, "api-away")
	r.browser.open(t, r.site.address+"workloads")
	assert.Contains(t, r.browser.text(t), "This cannot be shown: the API does not answer.")
}
