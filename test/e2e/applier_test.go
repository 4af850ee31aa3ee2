//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/installer/installer/internal/kubeapply"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/machines"
	"github.com/installer/installer/pkg/manifests"
	"github.com/installer/installer/test/internal/harness"
)

// applierRig drives the applier against a real cluster, with that cluster's own manifests and more.
type applierRig struct {
	*testing.T
	d      *harness.Dir
	config *rest.Config
	// files holds the text of each manifest file, by path.
	files map[string]string
}

func TestApplier(t *testing.T) {
	d := harness.NewDir(t, harness.LocalConfig("applier", 1, 0))
	d.Create()
	d.Install("load", "image", harness.WorkloadArchive(t)).OK(t)
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(d.Read("auth/kubeconfig")))
	require.NoError(t, err)
	files := map[string]string{}
	for _, folder := range []string{"manifests", "openshift"} {
		paths, err := filepath.Glob(d.Join(folder + "/*"))
		require.NoError(t, err)
		for _, path := range paths {
			name := folder + "/" + filepath.Base(path)
			files[name] = d.Read(name)
		}
	}
	for _, step := range []struct {
		name string
		test func(applierRig)
	}{
		{"bootstrap leaves nothing to do", func(r applierRig) { assert.Equal(r, "", r.planText()) }},
		{"objects are created, moved, restored, pruned and left", applierLifecycle},
		{"drift is reported and kept", applierDrift},
		{"Jobs and tokens stay deleted", applierNeverRestores},
		{"a rejection stops the pruning alone", applierRejections},
		{"a kill at any write loses no object", applierKills},
		{"a webhook is waited for", applierWebhook},
		{"a cluster without an inventory gets one", applierSeed},
	} {
		t.Run(step.name, func(t *testing.T) {
			r := applierRig{t, d.In(t), config, maps.Clone(files)}
			step.test(r)
			r.files = files
			require.NoError(t, r.apply(time.Minute))
		})
	}
}

func (r applierRig) applier() *kubeapply.Applier {
	log := logrus.New()
	log.SetOutput(r.Output())
	applier, err := kubeapply.New(log, r.config)
	require.NoError(r, err)
	return applier
}

func (r applierRig) manifests() (all []api.Manifest) {
	for _, path := range slices.Sorted(maps.Keys(r.files)) {
		parsed, err := manifests.Parse(api.File{Path: path, Data: []byte(r.files[path])})
		require.NoError(r, err)
		all = append(all, slices.DeleteFunc(parsed, machines.Describes)...)
	}
	return all
}

func (r applierRig) plan() kubeapply.Plan {
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	plan, err := r.applier().Plan(ctx, r.manifests())
	require.NoError(r, err)
	return plan
}

// planText has a line for each step, and then for each note.
func (r applierRig) planText() string {
	plan := r.plan()
	var lines []string
	for _, step := range plan.Steps {
		lines = append(lines, step.String())
	}
	return strings.Join(append(lines, plan.Notes...), "\n")
}

func (r applierRig) apply(limit time.Duration) error {
	plan := r.plan()
	ctx, cancel := context.WithTimeout(r.Context(), limit)
	defer cancel()
	return r.applier().Apply(ctx, plan)
}

// converge requires that the plan has the given lines, that it can be applied, and that nothing is left to do.
func (r applierRig) converge(lines ...string) {
	r.Helper()
	text := r.planText()
	for _, line := range lines {
		assert.Contains(r, text, line)
	}
	require.NoError(r, r.apply(3*time.Minute))
	require.Empty(r, r.planText())
}

func (r applierRig) has(object ...string) bool {
	return r.d.Kubectl(append([]string{"get", "--ignore-not-found", "-o", "name"}, object...)...).OK(r) != ""
}

func configMap(name, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {key: %q}}\n", name, value)
}

func applierLifecycle(r applierRig) {
	const scaler = "{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}"
	r.files["widgets.yaml"], r.files["scaler.yaml"] = widgets, scaler
	r.files["claim.yaml"] = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}"
	r.converge("create Widget shop/first (widgets.yaml)", "create Namespace shop", "create HorizontalPodAutoscaler default/web")

	identity := func() string { return r.d.Kubectl("get", "hpa/web", "-o", "jsonpath={.metadata.uid}").OK(r) }
	before := identity()
	delete(r.files, "scaler.yaml")
	r.files["moved.yaml"] = strings.NewReplacer("autoscaling/v1", "autoscaling/v2", "{name: web}", "{name: web, namespace: default}").Replace(scaler)
	assert.Equal(r, "update HorizontalPodAutoscaler default/web (moved.yaml)", r.planText())
	r.converge()
	assert.Equal(r, before, identity())

	r.d.Kubectl("delete", "crd/widgets.shop.cluster.test").OK(r)
	r.converge("restore CustomResourceDefinition widgets.shop.cluster.test", "restore Widget shop/first")

	for _, name := range []string{"widgets.yaml", "claim.yaml", "manifests/cvo-overrides.yaml"} {
		delete(r.files, name)
	}
	r.converge("prune Widget shop/first", "leave Namespace shop", "leave PersistentVolumeClaim default/data", "leave ClusterVersion version", "all that it holds")
	assert.False(r, r.has("-n", "shop", "widget/first"))
	r.d.Kubectl("get", "namespace/shop", "pvc/data", "crd/widgets.shop.cluster.test", "clusterversion/version").OK(r)
}

func applierDrift(r applierRig) {
	r.files["web.yaml"] = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: front}, creationTimestamp: null}
spec:
  replicas: 1
  paused: false
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - {name: web, image: "` + harness.WorkloadImage + `", ports: [{containerPort: 8080}], resources: {limits: {cpu: 0.5, memory: 1024Mi}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {password: hunter2}}
`
	r.converge()
	r.d.Kubectl("annotate", "deployment/web", "secret/web", "someone=else").OK(r)
	r.d.Kubectl("set", "env", "deployment/web", "ADDED=yes").OK(r)
	assert.Empty(r, r.planText(), "fields that the manifest does not set")

	r.d.Kubectl("scale", "deployment/web", "--replicas", "2").OK(r)
	r.d.Kubectl("label", "deployment/web", "tier-").OK(r)
	r.d.Kubectl("set", "resources", "deployment/web", "--limits", "memory=2Gi").OK(r)
	r.d.Kubectl("patch", "secret/web", "-p", `{"stringData": {"password": "other"}}`).OK(r)
	r.d.Kubectl("patch", "ingresses.config.openshift.io/cluster", "--type", "merge", "-p", `{"spec": {"domain": "other.test"}}`).OK(r)
	plan := r.plan()
	assert.Empty(r, plan.Steps)
	require.Len(r, plan.Notes, 3)
	assert.Regexp(r, `^Ingress cluster .*: spec.domain$`, plan.Notes[0])
	assert.Regexp(r, `^Deployment default/web .*: metadata.labels.tier, spec.replicas, spec.template.spec.containers\[0\].resources.limits.memory$`, plan.Notes[1])
	assert.Regexp(r, `^Secret default/web .*: data.password$`, plan.Notes[2])

	const ingress = "manifests/cluster-ingress-02-config.yml"
	r.files[ingress] = strings.Replace(r.files[ingress], "apps.", "shop.", 1)
	r.files["web.yaml"] = strings.NewReplacer("front", "back", "hunter2", "hunter3").Replace(r.files["web.yaml"])
	r.converge("overwrites that: spec.replicas")
	assert.Equal(r, "1", r.d.Kubectl("get", "deployment/web", "-o", "jsonpath={.spec.replicas}").OK(r))

	delete(r.files, "web.yaml")
	r.converge("prune Deployment default/web")
	harness.Eventually(r, func(t *assert.CollectT) {
		assert.Empty(t, r.d.Kubectl("get", "pods", "-l", "app=web", "-o", "name").OK(t))
	})
}

const reportJob = `{apiVersion: batch/v1, kind: Job, metadata: {name: report}, spec: {ttlSecondsAfterFinished: 0, template: {spec: {restartPolicy: Never,
  containers: [{name: report, image: "` + harness.WorkloadImage + `", command: [/workload, get, /etc/hostname]}]}}}}`

func applierNeverRestores(r applierRig) {
	r.files["job.yaml"] = reportJob
	r.converge("create Job default/report")
	r.d.Kubectl("wait", "--for=delete", "--timeout=3m", "job/report").OK(r)
	r.d.Kubectl("delete", "-n", "kube-system", "secret/bootstrap-token-kubadm").OK(r)
	assert.Empty(r, r.planText())

	const password = "openshift/99_kubeadmin-password-secret.yaml"
	r.files["job.yaml"] = strings.Replace(reportJob, "{name: report}", "{name: report, labels: {a: b}}", 1)
	r.files[password] = strings.Replace(r.files[password], "namespace: kube-system", "namespace: kube-system\n  labels: {a: b}", 1)
	assert.Empty(r, r.planText(), "the same Job and the same token, with a label")

	delete(r.files, password) // it comes back when this step ends, and the next ones find nothing to restore
	r.files["job.yaml"] = strings.Replace(reportJob, "hostname", "hosts", 1)
	r.converge("Job default/report")
}

func applierRejections(r applierRig) {
	r.files["old.yaml"] = configMap("old", "a")
	r.files["fixed.yaml"] = "{apiVersion: v1, kind: ConfigMap, metadata: {name: fixed}, immutable: true, data: {key: a}}"
	r.converge()
	good := maps.Clone(r.files)
	delete(r.files, "old.yaml")
	r.files["fixed.yaml"] = strings.Replace(r.files["fixed.yaml"], "key: a", "key: b", 1)
	r.files["secret.yaml"] = "{apiVersion: v1, kind: Secret, metadata: {name: pin}, stringData: {pin: 987654}}"
	r.files["version.yaml"] = "{apiVersion: networking.k8s.io/v1beta1, kind: Ingress, metadata: {name: old}}"
	r.files["namespace.yaml"] = "{apiVersion: v1, kind: Namespace, metadata: {name: Bad}}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: in, namespace: Bad}}"
	r.files["zebra.yaml"] = configMap("zebra", "a")
	err := r.apply(time.Minute)
	require.ErrorIs(r, err, kubeapply.ErrRejected)
	for _, cause := range []string{`fixed.yaml .*immutable`, `secret.yaml .*cannot unmarshal number`, `version.yaml .*no matches for kind`, `namespace.yaml .*RFC 1123`} {
		assert.Regexp(r, cause, err.Error())
	}
	assert.NotContains(r, err.Error(), "987654")
	assert.True(r, r.has("configmap/zebra"), "the rest is applied")
	assert.True(r, r.has("configmap/old"), "nothing is pruned")

	r.files = good
	assert.Equal(r, "update ConfigMap default/fixed (fixed.yaml)\nprune ConfigMap default/zebra (zebra.yaml)", r.planText())
	r.converge()
}

// cutOff lets a number of writes through, and then ends the run as a kill would: the last one's answer is lost.
type cutOff struct {
	http.RoundTripper
	writes *int
	kill   context.CancelFunc
}

func (c cutOff) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.RoundTripper.RoundTrip(request)
	if err != nil || request.Method == http.MethodGet {
		return response, err
	}
	if *c.writes--; *c.writes > 0 {
		return response, nil
	}
	c.kill()
	return nil, errors.Join(io.ErrUnexpectedEOF, response.Body.Close())
}

func applierKills(r applierRig) {
	first := configMap("kept", "a") + "---\n" + configMap("removed", "a")
	r.files["kills.yaml"] = first
	r.converge()
	for kills, finished := 0, false; !finished; kills++ {
		ctx, kill := context.WithCancel(r.Context())
		killed, writes := r, kills+1
		killed.config = rest.CopyConfig(r.config)
		killed.config.Wrap(func(next http.RoundTripper) http.RoundTripper { return cutOff{next, &writes, kill} })
		r.files["kills.yaml"] = configMap("kept", "b") + "---\n" + configMap("added", "b")
		finished = killed.applier().Apply(ctx, r.plan()) == nil
		kill()
		require.Equal(r, finished, kills == 6, "two objects, a deletion and three writes of the inventory")

		r.files["kills.yaml"] = first
		r.converge()
		assert.Equal(r, "a a", r.d.Kubectl("get", "configmaps", "--ignore-not-found", "kept", "removed", "added", "-o", "jsonpath={.items[*].data.key}").OK(r))
	}
}

func applierWebhook(r applierRig) {
	server, configuration := harness.Webhook(r)
	hookIsCalled := func() {
		harness.Eventually(r, func(t *assert.CollectT) {
			assert.Contains(t, r.d.Kubectl("create", "configmap", "probe", "--dry-run=server").Output, "failed calling webhook")
		})
	}
	r.files["hook.yaml"] = configuration
	r.converge()
	hookIsCalled()
	r.files["checked.yaml"] = configMap("checked", "a")
	err := r.apply(3 * time.Second)
	require.ErrorIs(r, err, context.DeadlineExceeded)
	assert.Regexp(r, `checked.yaml .*failed calling webhook "all.cluster.test"`, err.Error())

	delete(r.files, "hook.yaml")
	r.converge("create ConfigMap default/checked", "prune ValidatingWebhookConfiguration all")

	// The Service comes first, because its IPAddress would itself need the webhook.
	r.files["hook.yaml"] = strings.Replace(server, "  selector: {matchLabels", "  replicas: 0\n  selector: {matchLabels", 1) + "---" + configuration
	r.converge()
	hookIsCalled()
	r.files["hook.yaml"], r.files["checked.yaml"] = server+"---"+configuration, configMap("checked", "b")
	r.converge("update ConfigMap default/checked")

	r.files["checked.yaml"] = "{apiVersion: v1, kind: ConfigMap, metadata: {name: checked, labels: {forbidden: ''}}}"
	err = r.apply(time.Minute)
	require.ErrorIs(r, err, kubeapply.ErrRejected)
	assert.ErrorContains(r, err, "it is labelled forbidden")
}

func applierSeed(r applierRig) {
	inventory := []string{"-n", "kube-system", "secret/manifest-inventory"}
	r.d.Kubectl(append([]string{"delete"}, inventory...)...).OK(r)
	assert.NotContains(r, r.planText(), "bootstrap-token", "a revoked password")
	own := r.manifests()
	r.files["put.yaml"] = configMap("put", "a")
	require.NoError(r, r.applier().Put(r.Context(), r.manifests()[len(own):]))
	assert.True(r, r.has("configmap/put"))
	assert.False(r, r.has(inventory...))

	require.NoError(r, r.applier().Seed(r.Context(), own))
	require.NoError(r, r.applier().Seed(r.Context(), r.manifests()))
	assert.Equal(r, "update ConfigMap default/put (put.yaml)", r.planText())
	require.NoError(r, r.applier().Put(r.Context(), r.manifests()[len(own):]))
	assert.Empty(r, r.planText())
}
