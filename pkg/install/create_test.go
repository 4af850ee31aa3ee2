package install

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/wait"
	"github.com/installer/installer/pkg/release"
	"github.com/installer/installer/test/releasetest"
)

func TestCreateCluster(t *testing.T) {
	r := newRigIn(t, filepath.Join(t.TempDir(), "my café"))
	r.platform.during = func() { require.FileExists(t, r.dir.Join(graph.MetadataFile)) }
	r.mustCreate(Cluster)

	id := r.infraID()
	require.Regexp(t, `^demo-[a-z0-9]{5}$`, id)
	require.Equal(t, []string{id + "-master-0", id + "-worker-0"}, r.platform.machines)
	for _, line := range []string{"msg=Install complete!\n", "export KUBECONFIG='" + r.dir.Join(graph.KubeconfigFile) + "'\n", r.dir.Join(graph.KubectlFile), "Time elapsed:"} {
		require.Contains(t, r.stderr.String(), line)
	}
	require.NotContains(t, r.read(command.LogFile), r.read(graph.PasswordFile))
	require.NotContains(t, r.applied(), setFile)
	require.NoDirExists(t, r.dir.Join(graph.TemplatesFolder))

	client, err := clientcmd.RESTConfigFromKubeConfig([]byte(r.read(graph.KubeconfigFile)))
	require.NoError(t, err)
	require.Equal(t, "https://192.0.2.1:6443", client.Host)
	require.Equal(t, "api.demo.example.test", client.ServerName)

	before := r.snapshot()
	r.mustCreate(Cluster)
	require.Equal(t, before, r.snapshot())
}

func TestCreateClusterFailsAndResumes(t *testing.T) {
	for _, test := range []struct {
		step string
		code int
	}{{"check", 4}, {"provision", 4}, {"bootstrap", 5}, {"list", 1}, {"install", 6}} {
		t.Run(test.step, func(t *testing.T) {
			r := newRig(t)
			r.platform.failAt = test.step
			err := r.create(Cluster)
			require.ErrorContains(t, err, test.step+" failed")
			require.Equal(t, test.code, ExitCode(err))

			r.platform.failAt = ""
			r.mustCreate(Cluster)
			require.Len(t, r.platform.machines, 2)
			require.Equal(t, r.platform.provisioned[0].Metadata.InfraID, r.infraID())
		})
	}
}

func TestCheckComesBeforeFilesAndRelease(t *testing.T) {
	r := newRig(t)
	r.platform.failAt = "check"
	r.env[command.SettingPrefix+"RELEASE_IMAGE_OVERRIDE"] = r.dir.Join("missing")
	require.ErrorContains(t, r.create(Cluster), "check failed")
	require.Equal(t, []string{configFile}, r.names())
}

func TestSettings(t *testing.T) {
	r := newRig(t)
	r.platform.failAt = "check"
	r.env[command.SettingPrefix+"INVOKER"] = "nightly"
	r.mustCreate(Manifests)
	r.env = map[string]string{
		command.SettingPrefix + "SKIP_PREFLIGHT_VALIDATIONS": "1",
		command.SettingPrefix + "PRESERVE_BOOTSTRAP":         "yes",
		command.SettingPrefix + "OS_IMAGE_OVERRIDE":          "x",
	}
	r.mustCreate(Cluster)
	require.Contains(t, r.stderr.String(), "OS_IMAGE_OVERRIDE is ignored")
	require.Contains(t, r.applied()["openshift/99_openshift-install-config.yaml"], "nightly")
	require.Contains(t, r.platform.machines, r.infraID()+"-bootstrap")

	require.NoError(t, r.run(func(i *Installer) error { return i.DestroyBootstrap(t.Context(), DestroyOptions{}) }))
	require.Len(t, r.platform.machines, 2)
}

func TestEditsReachTheCluster(t *testing.T) {
	r := newRig(t)
	r.mustCreate(ManifestTemplates)
	r.write("templates/mine.yaml", configMap(`"{{ .InfraID }}"`))
	r.mustCreate(Manifests)
	r.write("openshift/added.yml", configMap("added"))
	r.replace(dnsFile, "example.test", "edited.test")
	r.remove("manifests/coredns.yaml")
	r.replace(setFile, "replicas: 1", "replicas: 0")
	r.mustCreate(IgnitionConfigs)
	r.touch("worker.ign")
	edited := r.read("worker.ign")
	r.mustCreate(Cluster)

	applied := r.applied()
	require.Contains(t, applied["manifests/mine.yaml"], r.infraID())
	require.Contains(t, applied, "openshift/added.yml")
	require.Contains(t, applied[dnsFile], "edited.test")
	require.NotContains(t, applied, "manifests/coredns.yaml")
	require.Contains(t, applied[schedulerFile], `"mastersSchedulable":true`)
	require.Equal(t, 0, r.work().Pools[1].Replicas)
	require.Len(t, r.platform.machines, 1)
	require.Equal(t, edited, r.read("worker.ign"))
}

func TestRefusalsBeforeAnyMachine(t *testing.T) {
	for _, test := range []struct {
		name   string
		change func(*rig)
		err    string
	}{
		{"a broken manifest", func(r *rig) { r.write("manifests/x.yaml", "a: 1\nb: c: d\n") }, "manifests/x.yaml: line 2"},
		{"a dangling link", func(r *rig) { require.NoError(r.t, os.Symlink("gone", r.dir.Join("manifests/x.yaml"))) }, "manifests/x.yaml is a link"},
		{"a broken template", func(r *rig) { r.write("templates/x.yaml", "{{ .Nothing }}") }, "templates/x.yaml"},
		{"a broken Ignition config", func(r *rig) { r.write("master.ign", "{}") }, "master.ign: "},
		{"machines under another name", func(r *rig) { r.write("manifests/x.yaml", r.read(setFile)) }, "manifests/x.yaml describes machines"},
		{"an edited record", func(r *rig) { r.replace(graph.MetadataFile, "demo-", "other-") }, "metadata.json is a record"},
		{"a lost state", func(r *rig) { r.remove(asset.StateFile) }, "would orphan that cluster"},
		{"another install's files", func(r *rig) { r.remove(asset.StateFile, graph.MetadataFile) }, "worker.ign came from an install for which there is no state"},
		{"a damaged state", func(r *rig) { r.write(asset.StateFile, "{") }, "is damaged"},
		{"an edit and a change to its input", func(r *rig) {
			r.touch(dnsFile)
			r.replace(configFile, "example.test", "other.test")
		}, "edited " + dnsFile + ", which would be rendered differently after a change to install-config.yaml"},
		{"an edited bootstrap.ign and a new manifest", func(r *rig) {
			r.touch(graph.BootstrapFile)
			r.write("manifests/x.yaml", configMap("x"))
		}, "edited bootstrap.ign, which would be rendered differently after a change to manifests/x.yaml."},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := newRig(t)
			r.mustCreate(IgnitionConfigs)
			test.change(r)
			before := r.snapshot()
			require.ErrorContains(t, r.create(Cluster), test.err)
			require.Equal(t, before, r.snapshot())
			require.Empty(t, r.platform.machines)
		})
	}
}

func TestChangesOnceMachinesExist(t *testing.T) {
	for _, test := range []struct {
		name    string
		change  func(*rig)
		refused string
		code    int
	}{
		{"a config field", func(r *rig) { r.replace(configFile, "example.test", "other.test") }, "install-config.yaml: baseDomain", 3},
		{"an Ignition config", func(r *rig) { r.touch(graph.BootstrapFile) }, graph.BootstrapFile, 1},
		{name: "a comment in the config", change: func(r *rig) { r.write(configFile, "# ours\n"+testConfig) }},
		{name: "the kubeconfig", change: func(r *rig) { r.touch(graph.KubeconfigFile) }},
		{name: "every file gone", change: func(r *rig) {
			r.remove(configFile, graph.ManifestsFolder, graph.OpenshiftFolder, "auth", "bin", graph.BootstrapFile, "master.ign", graph.MetadataFile)
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := newRig(t)
			r.mustCreate(Manifests)
			r.replace(setFile, "replicas: 1", "replicas: 2")
			r.platform.failAt = "bootstrap"
			require.Error(t, r.create(Cluster))
			names := r.names()

			r.platform.failAt = ""
			test.change(r)
			err := r.create(Cluster)
			require.Equal(t, test.code, ExitCode(err), err)
			if test.refused != "" {
				require.ErrorContains(t, err, "\n  "+test.refused+"\n")
				require.Len(t, r.platform.provisioned, 1)
				return
			}
			require.Equal(t, names, r.names())
			require.Equal(t, r.platform.provisioned[0].Machines, r.platform.provisioned[1].Machines)
		})
	}
}

// useOtherRelease switches to a release whose agent differs.
func (r *rig) useOtherRelease(dir string) {
	require.NoError(r.t, releasetest.Write(dir))
	other := &rig{t: r.t, dir: asset.Dir{Path: dir}}
	sum := func() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(other.read(api.AgentComponent)))) }
	before := sum()
	other.replace(api.AgentComponent, "echo", "exec")
	other.replace(release.ManifestFile, before, sum())
	r.env[command.SettingPrefix+"RELEASE_IMAGE_OVERRIDE"] = dir
}

func TestAnotherReleaseAndNoEdit(t *testing.T) {
	for _, test := range []struct {
		name, failAt string
		code         int
	}{{"unfinished", "bootstrap", 1}, {"finished", "", 0}} {
		t.Run(test.name, func(t *testing.T) {
			r := newRig(t)
			r.platform.failAt = test.failAt
			require.Equal(t, test.failAt == "", r.create(Cluster) == nil)
			before := r.snapshot()

			r.platform.failAt = ""
			r.useOtherRelease(t.TempDir())
			err := r.create(Cluster)
			require.Equal(t, test.code, ExitCode(err))
			require.Contains(t, fmt.Sprint(err, &r.stderr), "they differ in cluster-agent")
			require.Equal(t, []string{"make master-0", "make worker-0"}, r.events())
			require.Equal(t, before, r.snapshot())
			require.NoError(t, r.destroy(DestroyOptions{}))
		})
	}
}

func TestStagedAndOneShotAgree(t *testing.T) {
	staged := newRig(t)
	for _, stage := range []Stage{InstallConfig, ManifestTemplates, Manifests, IgnitionConfigs, Manifests, Cluster} {
		staged.mustCreate(stage)
		moved := filepath.Join(t.TempDir(), "moved")
		require.NoError(t, os.CopyFS(moved, os.DirFS(staged.dir.Path)))
		staged.dir.Path = moved
	}
	oneShot := newRig(t)
	oneShot.mustCreate(Cluster)

	anonymous := func(r *rig) string {
		_, secret, _ := strings.Cut(r.read(graph.PasswordFile), ".")
		id := r.platform.provisioned[0].Metadata
		return strings.NewReplacer(id.InfraID, "", id.ClusterID, "", secret, "").Replace(fmt.Sprint(r.applied(), r.platform.machines))
	}
	require.Equal(t, anonymous(oneShot), anonymous(staged))
}

func TestOnlyOnlookersPassTheLock(t *testing.T) {
	r := newRig(t)
	r.platform.during = func() {
		second := &rig{t: t, dir: r.dir}
		require.ErrorContains(t, second.create(Manifests), "another installer")
		require.ErrorContains(t, second.destroy(DestroyOptions{}), "another installer")
		require.NoError(t, second.destroy(DestroyOptions{DryRun: io.Discard}))
		require.NoError(t, second.run(func(i *Installer) error { return i.WaitForInstall(t.Context()) }))
		second.remove(graph.KubeconfigFile) // so that status dials nothing
		require.NoError(t, second.run(func(i *Installer) error { return i.Status(t.Context(), io.Discard, "") }))
	}
	r.platform.failAt = "provision"
	require.ErrorContains(t, r.create(Cluster), "provision failed")
}

func TestFilesArePrivateAndTheCallers(t *testing.T) {
	r := newRigIn(t, filepath.Join(t.TempDir(), "new"))
	owner := os.Geteuid()
	if owner == 0 {
		owner = 4321
	}
	r.env["SUDO_UID"], r.env["SUDO_GID"] = "4321", "4321"
	r.mustCreate(Cluster)
	require.NoError(t, fs.WalkDir(os.DirFS(r.dir.Path), ".", func(name string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		require.NoError(t, err)
		want := fs.FileMode(0o600)
		if entry.IsDir() || name == graph.KubectlFile {
			want = 0o700
		}
		require.Equal(t, want, info.Mode().Perm(), name)
		if name != configFile {
			require.EqualValues(t, owner, info.Sys().(*syscall.Stat_t).Uid, name)
		}
		return nil
	}))
}

func BenchmarkIgnitionConfigs(b *testing.B) {
	for _, count := range []int{100, 1000} {
		b.Run(fmt.Sprintf("%d manifests", count), func(b *testing.B) {
			r := newRig(b)
			for n := range count {
				name := fmt.Sprint("user-", n)
				r.write("manifests/"+name+".yaml", configMap(name)+"data:\n  text: "+strings.Repeat("x", 1000)+"\n")
			}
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

func TestAWaitKnowsTheMachinesToExpect(t *testing.T) {
	r := newRig(t)
	r.mustCreate(Cluster)
	require.NoError(t, r.run(func(i *Installer) error {
		cluster, err := wait.Expect(i.env)
		require.Equal(t, []api.Expected{{Name: r.infraID() + "-master-0", Pool: "master"}, {Name: r.infraID() + "-worker-0", Pool: "worker"}}, cluster.Machines())
		return err
	}))
}
