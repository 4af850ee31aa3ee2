package install

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
)

const (
	homeless   = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}\n"
	widget     = "{apiVersion: example.test/v1, kind: Widget, metadata: {name: a, namespace: shop}}\n"
	controller = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}}\n"
	widgets    = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.test}, " +
		"spec: {group: example.test, scope: Cluster, names: {kind: Widget}, versions: [{name: v1, served: true}, {name: v0, served: false}]}}\n"
)

func machineConfig(name, config string) string {
	return "{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, metadata: {name: " + name +
		", labels: {machineconfiguration.openshift.io/role: worker}}, spec: {config: " + config + "}}\n"
}

func TestManifestsThatCannotWorkAreRefusedOffline(t *testing.T) {
	for _, test := range []struct{ name, text, err string }{
		{"a.yaml", "# ours\n" + homeless, `manifests/a.yaml: line 2: no manifest creates the namespace "shop"`},
		{"a.yaml", widget, "line 1: no manifest defines the kind Widget of example.test/v1; add its CustomResourceDefinition"},
		{"a.yaml", widgets + "---\n" + strings.Replace(widget, "/v1", "/v0", 1), "line 3: no manifest defines version v0"},
		{"a.yaml", "{apiVersion: operator.openshift.io/v1, kind: Network, metadata: {name: cluster}}", "set networking.mtu"},
		{"a.yaml", "{apiVersion: config.openshift.io/v1, kind: ImageDigestMirrorSet, metadata: {name: a}}", "set imageDigestSources"},
		{"a.yaml", "{apiVersion: v1, kind: Route, metadata: {name: a}}", "write an Ingress"},
		{"a.yaml", "{apiVersion: rbac.authorization.k8s.io/v1/, kind: Role, metadata: {name: a}}", "line 1: apiVersion must be"},
		{"a.yaml", configMap("a") + "data: {a: " + strings.Repeat("x", 1<<20+1) + "}", "its data has 1025 KiB, and the limit is 1024 KiB"},
		{"a.yaml", widgets + "---\n" + strings.Replace(widget, "}}", "}, spec: "+strings.Repeat("x", 2<<20)+"}", 1), "line 3: this Widget is too large"},
		{"app/kustomization.yaml", "resources: [a.yaml]\n", "kubectl kustomize"},
		{"app/base.yaml", "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization, metadata: {name: a}}", "kubectl kustomize"},
		{"app/Chart.yaml", "apiVersion: v2\nname: app\n", "helm template"},
		{"app/templates/a.yaml", "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n", "Line 4 has Helm's template syntax. If that is the cause, this is a file of a Helm chart"},
		{"app/templates/a.yaml", configMap("'{{ .Release.Name }}'"), "line 1: this is a file of a Helm chart"},
		{"a.yaml", "{apiVersion: apps, kind: Deployment, metadata: {name: a}}", "line 1: apiVersion must be"},
		{"caf\xe9/a.yaml", configMap("a"), `the name "manifests/caf\xe9/a.yaml" is not UTF-8`},
	} {
		r := newRig(t)
		r.write("manifests/"+test.name, test.text)
		before := r.snapshot()
		assert.ErrorContains(t, r.create(Cluster), test.err)
		assert.Equal(t, len(before), len(r.snapshot()))
		assert.Empty(t, r.platform.machines)
	}
}

func TestManifestsThatMayWorkGetAWarningAtMost(t *testing.T) {
	for _, test := range []struct{ name, text, warning string }{
		{"a.yaml", homeless + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}", ""},
		{"a.yaml", widget + "---\n" + widgets, ""},
		{"a.yaml", "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a, namespace: shop}}", ""},
		{"a.yaml", homeless + "---\n" + controller, `line 1: no manifest creates the namespace "shop", so the install waits`},
		{"a.yaml", widget + "---\n" + controller, "line 1: no manifest defines the kind Widget"},
		{"a.yaml", widget + "---\n" + strings.Replace(machineConfig("a", "{ignition: {version: 3.2.0}, systemd: {units: [{name: a.service, enabled: true, contents: '[Install]'}]}}"), "worker", "master", 1), "so the install waits"},
		{"a.yaml", "{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: a}}", "line 1: the kind PodSecurityPolicy of policy/v1beta1 is not known"},
		{"z.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns, namespace: kube-system}}", "manifests/z.yaml: line 1: this ConfigMap is also in manifests/coredns.yaml, line "},
		{"a.yaml", configMap("a") + "data:\n  y: a\n  on: b\n", "line 6: YAML reads this key as the one on line 5"},
		{"a.yaml", machineConfig("a", "{ignition: {version: 2.2.0}, systemd: {units: [{name: kubelet.service, enabled: true, dropins: [{name: a.conf, contents: ''}]}]}}"), ""},
		{"a.yaml", machineConfig("a", "{ignition: {version: 3.4.0}, storage: {files: [{path: /etc/containers/registries.conf.d/a.conf}]}}"), "is for CRI-O, which the nodes do not run; set imageDigestSources"},
	} {
		r := newRig(t)
		r.write("manifests/"+test.name, test.text)
		r.mustCreate(IgnitionConfigs)
		assert.Contains(t, r.stderr.String(), test.warning)
		assert.Equal(t, test.warning != "", strings.Contains(r.stderr.String(), "level=warning"), r.stderr.String())
	}
}

func TestALaterFileDoesNotInheritACompression(t *testing.T) {
	r := newRig(t)
	for name, contents := range map[string]string{"a": "{compression: gzip, source: 'https://files.example.test/a'}", "b": "{source: 'data:,new'}"} {
		r.write("openshift/"+name+".yaml", machineConfig(name, "{ignition: {version: 2.2.0}, storage: {files: [{path: /etc/mine, contents: "+contents+"}]}}"))
	}
	r.mustCreate(IgnitionConfigs)
	assert.Regexp(t, `"path":"/etc/mine","user":\{\},"contents":\{"source":"data:,new"`, string(r.work().Pools[1].Config))
}

func TestMissingNamespacesCanBeLeftToTheCluster(t *testing.T) {
	r := newRig(t)
	r.write("manifests/a.yaml", homeless)
	r.env[command.SettingPrefix+"SKIP_PREFLIGHT_VALIDATIONS"] = "1"
	r.mustCreate(Cluster)
	assert.Contains(t, r.stderr.String(), "no manifest creates")

	clear(r.env)
	r.write("manifests/b.yaml", strings.Replace(homeless, "name: a", "name: b", 1))
	r.mustCreate(Cluster)
	assert.NotContains(t, r.stderr.String(), "no manifest creates")
	assert.Contains(t, r.platform.cluster.applied, "manifests/b.yaml")
}

func TestWhatIsNoFileIsNamedAndKept(t *testing.T) {
	for want, place := range map[string]func(path string) error{
		"manifests/a.yaml: it is not a regular file, but a named pipe": func(path string) error { return syscall.Mkfifo(path, 0o600) },
		"manifests/a.yaml: it is not a regular file, but a device":     func(path string) error { return os.Symlink("/dev/zero", path) },
		"manifests/a.yaml: the file is over the limit of 16 MiB": func(path string) error {
			require.NoError(t, os.WriteFile(path, nil, 0o600))
			return os.Truncate(path, 17<<20)
		},
	} {
		r := newRig(t)
		r.mustCreate(Cluster)
		require.NoError(t, place(r.dir.Join("manifests/a.yaml")))
		assert.ErrorContains(t, r.create(Cluster), want)
		assert.NoError(t, r.destroy(DestroyOptions{}))
		assert.True(t, r.dir.Has("manifests/a.yaml"))
	}
}

func TestFoldersOfManifests(t *testing.T) {
	r := newRig(t)
	r.write("manifests", "notes")
	assert.ErrorContains(t, r.create(Manifests), "manifests must be a folder")
	assert.Equal(t, []string{configFile, "manifests"}, r.names())

	// Where it exists, this is a file system of its own.
	elsewhere, err := os.MkdirTemp("/dev/shm", "manifests")
	if err != nil {
		elsewhere = t.TempDir()
	}
	defer os.RemoveAll(elsewhere)
	r.remove("manifests")
	require.NoError(t, os.Symlink(elsewhere, r.dir.Join("manifests")))
	require.NoError(t, os.Symlink(t.TempDir(), r.dir.Join("manifests/app")))
	r.write("manifests/a.yaml", configMap("a"))
	r.mustCreate(IgnitionConfigs)
	assert.Contains(t, r.stderr.String(), "Ignoring manifests/app: it is a link to a folder")
	assert.FileExists(t, elsewhere+"/coredns.yaml")
	assert.Contains(t, r.applied(), "manifests/a.yaml")
}

func TestAnEmptiedFileIsARemovedOne(t *testing.T) {
	r := newRig(t)
	r.write("manifests/mine.yaml", configMap("mine"))
	r.mustCreate(Manifests)
	r.write("manifests/coredns.yaml", "\r\n")
	r.write(dnsFile, "")
	r.replace(configFile, "example.test", "other.test")
	r.mustCreate(Cluster)
	assert.Contains(t, r.stderr.String(), "cannot complete without manifests/coredns.yaml")
	assert.NotContains(t, r.applied(), dnsFile)

	r.remove("manifests/mine.yaml")
	require.NoError(t, r.destroy(DestroyOptions{}))
	assert.Contains(t, r.stderr.String(), "You had removed manifests/coredns.yaml")
	assert.NotContains(t, r.stderr.String(), "mine.yaml")
	assert.Equal(t, []string{configFile}, r.names())
}

func TestFilesAsOtherSystemsSaveThem(t *testing.T) {
	utf16 := func(text string) string {
		saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		require.NoError(t, err)
		return saved
	}
	files := map[string]string{
		"manifests/a.yaml": configMap("a") + "data:\n  text: |\n    é\n    b\n",
		"manifests/b.json": "{\n\t\"apiVersion\": \"v1\",\n\t\"kind\": \"ConfigMapList\",\n\t\"items\": [{\"metadata\": {\"name\": \"b\"}}]\n}\n",
		"templates/c.yaml": configMap("{{ .Platform }}"),
		"host.yaml":        "ignition: {version: 3.4.0}\nsystemd:\n  units:\n  - name: a.service\n    contents: |\n      [Unit]\n",
	}
	for name, save := range map[string]func(string) string{
		"plain":             func(text string) string { return text },
		"CRLF":              func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"byte-order mark":   func(text string) string { return "\uFEFF" + text },
		"blank lines above": func(text string) string { return "\n\n" + text },
		"UTF-16":            utf16,
	} {
		r := newRig(t)
		r.replace(configFile, "replicas: 1", "replicas: 1, snippets: [host.yaml]")
		for file, text := range files {
			r.write(file, save(text))
		}
		r.mustCreate(IgnitionConfigs)
		applied := r.applied()
		assert.Contains(t, applied["manifests/a.yaml"], `"text":"é\nb\n"`, name)
		assert.JSONEq(t, `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b"}}`, applied["manifests/b.json"], name)
		assert.Contains(t, applied["manifests/c.yaml"], `"name":"local"`, name)
		assert.Contains(t, string(r.work().Pools[1].Config), `{"contents":"[Unit]\n","name":"a.service"}`, name)
	}
}

func TestTheWarningAboutWorkersFollowsTheManifests(t *testing.T) {
	r := newRig(t)
	r.replace(configFile, "replicas: 1", "replicas: 0")
	for range 2 {
		r.mustCreate(Manifests)
		assert.Equal(t, 1, strings.Count(r.stderr.String(), "the masters will run your pods"))
	}
	r.replace(schedulerFile, "mastersSchedulable: true", "mastersSchedulable: false")
	r.mustCreate(IgnitionConfigs)
	assert.NotContains(t, r.stderr.String(), "the masters will run your pods")
	assert.Contains(t, r.stderr.String(), "stay pending")

	r.remove(graph.ManifestsFolder, graph.OpenshiftFolder)
	r.mustCreate(Manifests)
	r.replace(setFile, "replicas: 0", "replicas: 1")
	r.mustCreate(Manifests)
	assert.NotContains(t, r.stderr.String(), "no workers")
}

// BenchmarkInputs has each kind of input at a usual size and at ten times that.
func BenchmarkInputs(b *testing.B) {
	schema := func(depth int) string {
		text := `{"type": "string"}`
		for range depth {
			text = `{"description": "` + strings.Repeat("word ", 40) + `", "properties": {"a": ` + text + `}}`
		}
		return text
	}
	definitions := func(r *rig, count, depth int) {
		var text strings.Builder
		for n := range count {
			fmt.Fprintf(&text, "---\n%s", strings.NewReplacer("widgets", fmt.Sprint("w", n), "scope:", "schema: "+schema(depth)+", scope:").Replace(widgets))
		}
		r.write("manifests/definitions.yaml", text.String())
	}
	for name, write := range map[string]func(r *rig, times int){
		"definitions": func(r *rig, times int) { definitions(r, 250*times, 20) },
		"depth":       func(r *rig, times int) { definitions(r, 250, 9*times) },
		"MachineConfigs": func(r *rig, times int) {
			for n := range 100 * times {
				r.write(fmt.Sprintf("openshift/%d.yaml", n), machineConfig(fmt.Sprint("m", n), fmt.Sprintf("{ignition: {version: 3.2.0}, storage: {files: [{path: /etc/f%d}]}}", n)))
			}
		},
	} {
		for _, times := range []int{1, 10} {
			b.Run(fmt.Sprintf("%s x%d", name, times), func(b *testing.B) {
				r := newRig(b)
				write(r, times)
				b.ReportAllocs()
				for b.Loop() {
					r.mustCreate(IgnitionConfigs)
					b.StopTimer()
					require.NoError(b, r.destroy(DestroyOptions{}))
					b.StartTimer()
				}
			})
		}
	}
}
