package lock

import (
	"cmp"
	"go/version"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/modfile"

	data "github.com/installer/installer/data/release"
	"github.com/installer/installer/internal/versions"
)

const digest = `^[0-9a-f]{64}$`

func TestFetchedProgramsArePinned(t *testing.T) {
	f := Embedded()
	for _, pin := range f.Components {
		if pin.Go != nil {
			continue
		}
		t.Run(pin.Name, func(t *testing.T) {
			require.NotNil(t, pin.Conda)
			assert.Regexp(t, digest, pin.Conda.SHA256)
			assert.Contains(t, pin.Downloads, "linux/amd64")
			for platform, d := range pin.Downloads {
				if pin.Addon != "" {
					assert.Contains(t, d.URL, "/v"+pin.Version+"/")
					assert.Equal(t, path.Dir(d.URL), path.Dir(d.Sums))
					continue
				}
				if d.Sums != d.URL+".sha256" {
					assert.Regexp(t, digest, d.SHA256)
				}
				assert.Regexp(t, "^https://.*/v"+pin.Version+"/bin/"+platform+"/"+pin.Name+"$", d.URL)
			}
		})
	}
}

func TestToolsArePinned(t *testing.T) {
	for _, pin := range Embedded().Tools {
		t.Run(pin.Name, func(t *testing.T) {
			if pin.Go != nil {
				goMod, err := data.Modules.ReadFile(path.Join("modules", pin.Go.Module, "go.mod.txt"))
				require.NoError(t, err)
				assert.Contains(t, string(goMod), pin.Go.Package+" v"+pin.Version+" ")
				return
			}
			assert.Regexp(t, digest, pin.Conda.SHA256)
			assert.True(t, pin.Provider != "" || len(pin.Downloads) > 0, "needs a source without micromamba")
			for _, d := range pin.Downloads {
				assert.Regexp(t, digest, d.SHA256)
				assert.Contains(t, d.URL, "/v"+pin.Version+"/")
			}
		})
	}
}

func TestBuiltProgramsAgreeWithTheirModules(t *testing.T) {
	own, err := os.ReadFile("../../go.mod")
	require.NoError(t, err)
	goVersion := func(goMod []byte) string {
		return "go" + string(regexp.MustCompile(`(?m)^go (\S+)`).FindSubmatch(goMod)[1])
	}
	upstream := map[string]string{
		"local-path-provisioner":    "github.com/rancher/local-path-provisioner",
		"cni":                       "github.com/containernetworking/plugins",
		"coredns":                   "github.com/coredns/coredns",
		"metrics-server":            "sigs.k8s.io/metrics-server",
		"containerd":                "github.com/containerd/containerd/v2",
		"cloud-provider-aws":        "k8s.io/cloud-provider-aws",
		"aws-ebs-csi-driver":        "github.com/kubernetes-sigs/aws-ebs-csi-driver",
		"csi-provisioner":           "github.com/kubernetes-csi/external-provisioner/v6",
		"csi-resizer":               "github.com/kubernetes-csi/external-resizer/v2",
		"csi-node-driver-registrar": "github.com/kubernetes-csi/node-driver-registrar",
		"alertmanager":              "github.com/prometheus/alertmanager",
		"kube-state-metrics":        "k8s.io/kube-state-metrics/v2",
		"node_exporter":             "github.com/prometheus/node_exporter",
		"crictl":                    "sigs.k8s.io/cri-tools",
		"kubernetes":                "k8s.io/kubernetes",
		"etcd":                      "go.etcd.io/etcd/server/v3",
	}
	for _, pin := range Embedded().Components {
		if pin.Go == nil {
			continue
		}
		t.Run(pin.Name, func(t *testing.T) {
			assert.Contains(t, []string{pin.Name, "cmd"}, path.Base(strings.TrimSuffix(pin.Go.Package, "/v2")), "go build names a program after its package")
			goMod, err := data.Modules.ReadFile(path.Join("modules", pin.Go.Module, "go.mod.txt"))
			require.NoError(t, err)
			assert.LessOrEqual(t, version.Compare(goVersion(goMod), goVersion(own)), 0, "needs a newer Go than the installer")
			if module := cmp.Or(upstream[pin.Name], upstream[cmp.Or(pin.Group, pin.Go.Module)]); module != "" {
				assert.Regexp(t, regexp.QuoteMeta(module+" v"+pin.Version)+`\s`, string(goMod))
			}
		})
	}
}

// Go compiles a package again for each version of it, and of anything that it imports.
func TestTheFirstBuildCompilesEachLibraryOnce(t *testing.T) {
	required := func(goMod []byte, err error) map[string]string {
		require.NoError(t, err)
		file, err := modfile.Parse("go.mod", goMod, nil)
		require.NoError(t, err)
		versions := map[string]string{}
		for _, r := range file.Require {
			versions[r.Mod.Path] = r.Mod.Version
		}
		return versions
	}
	own := required(os.ReadFile("../../go.mod"))
	for _, module := range []string{"cni", "containerd", "coredns", "crictl", "etcd", "local-path-provisioner"} {
		for library, version := range required(data.Modules.ReadFile(path.Join("modules", module, "go.mod.txt"))) {
			assert.Equal(t, cmp.Or(own[library], version), version, "%s in %s", library, module)
		}
	}
}

func TestEveryMinorHasEachComponentOnce(t *testing.T) {
	f := Embedded()
	var all []string
	for _, pin := range f.Components {
		all = append(all, pin.Name)
	}
	for i, minor := range f.Minors {
		var names []string
		for _, pin := range f.Pins(minor) {
			names = append(names, pin.Name)
		}
		assert.ElementsMatch(t, slices.Compact(slices.Sorted(slices.Values(all))), names, minor.Name())
		assert.Equal(t, i, versions.MinorsApart(f.Minors[0].Name(), minor.Name()), "an upgrade passes through every minor")
		_, err := time.Parse(time.DateOnly, minor.SupportEnds)
		assert.NoError(t, err)
	}
	_, err := f.Minor(f.Default)
	assert.NoError(t, err)
}
