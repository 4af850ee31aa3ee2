package install

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io/fs"
	"log"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/wait"
	"github.com/installer/installer/pkg/install/internal/watch"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/none"
	"github.com/installer/installer/test/releasetest"
)

const (
	testConfig = `apiVersion: v1
baseDomain: example.test
metadata: {name: demo}
platform: local
compute: [{name: worker, replicas: 1}]
`
	configFile    = installconfig.FileName
	schedulerFile = "manifests/cluster-scheduler-02-config.yml"
	dnsFile       = "manifests/cluster-dns-02-config.yml"
	setFile       = machines.FilePrefix + "worker-machineset-0.yaml"
)

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + ", namespace: default}\n"
}

// TestMain points every test at one stand-in release.
func TestMain(m *testing.M) {
	scratch, err := os.MkdirTemp("", "install-test")
	if err == nil {
		defer os.RemoveAll(scratch)
		folder := filepath.Join(scratch, "release")
		err = errors.Join(
			releasetest.Write(folder),
			os.Setenv(command.SettingPrefix+"RELEASE_IMAGE_OVERRIDE", folder),
			os.Setenv("XDG_CACHE_HOME", filepath.Join(scratch, "cache")),
			os.Unsetenv("SUDO_UID"),
		)
	}
	if err != nil {
		log.Panic(err)
	}
	m.Run()
}

// ledger is a platform whose machines are entries in a list, and which fails at the step it is told to.
type ledger struct {
	mu          sync.Mutex
	machines    []string
	provisioned []platform.Cluster
	failAt      string
	made        platform.Provisioned
	found       []platform.Found
	// watched is the kubeconfig of the last wait.
	watched string
	// during runs in the middle of Provision.
	during func()
	// stopped is set while the machines are off.
	stopped bool
	cluster *fakeCluster
}

func (l *ledger) step(name string) error {
	if l.failAt == name {
		return errors.New(name + " failed")
	}
	return nil
}

func (*ledger) Name() string { return "local" }

func (l *ledger) Site(context.Context, *installconfig.Config, api.Site) (api.Site, error) {
	if l.made.Endpoint != "" {
		return api.Site{MachineNetwork: []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}, StagesRelease: true}, nil
	}
	return api.Site{
		MachineNetwork: []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")},
		APIAddress:     netip.MustParseAddr("192.0.2.1"),
		ReleaseURL:     "http://192.0.2.1:22624",
	}, nil
}

func (*ledger) Describe(_ *installconfig.Config, metadata *api.Metadata) {
	metadata.Local = &api.LocalMetadata{}
}

func (l *ledger) Check(context.Context, platform.Cluster) error { return l.step("check") }

func (l *ledger) Provision(_ context.Context, cluster platform.Cluster) (platform.Provisioned, error) {
	if len(l.machines) == 0 {
		l.machines, l.cluster = []string{cluster.Metadata.InfraID + "-bootstrap"}, newFakeCluster()
	}
	for _, machine := range cluster.Machines {
		if !slices.Contains(l.machines, machine.Name) {
			l.machines = append(l.machines, machine.Name)
			l.cluster.note("make %s", machine.Name)
		}
	}
	l.cluster.join(cluster.Machines)
	l.provisioned = append(l.provisioned, cluster)
	if l.during != nil {
		l.during()
	}
	return l.made, l.step("provision")
}

func (l *ledger) Machines(context.Context, platform.Cluster) (found []platform.Machine, _ error) {
	for _, name := range l.machines {
		if !strings.HasSuffix(name, "-bootstrap") {
			found = append(found, platform.Machine{Name: name, Running: !l.stopped})
		}
	}
	return found, nil
}

func (l *ledger) Start(context.Context, platform.Cluster) ([]string, error) {
	if !l.stopped {
		return nil, nil
	}
	l.stopped = false
	l.cluster.note("start %s", "machines")
	return l.machines, nil
}

func (l *ledger) DeleteWorker(_ context.Context, _ platform.Cluster, worker platform.Machine) error {
	l.machines = slices.DeleteFunc(l.machines, func(name string) bool { return name == worker.Name })
	l.cluster.note("delete %s", worker.Name)
	return nil
}

func (l *ledger) Plan(_ context.Context, cluster platform.Cluster) ([]string, error) {
	return []string{"create " + cluster.Machines[0].Name}, l.step("plan")
}

func (l *ledger) Clusters(context.Context, platform.Location) ([]platform.Found, error) {
	return l.found, l.step("list")
}

func (l *ledger) Locate(_ platform.Location, metadata *api.Metadata) error {
	l.Describe(nil, metadata)
	return nil
}

func (l *ledger) Resources(_ context.Context, metadata api.Metadata) ([]platform.Resource, error) {
	var found []platform.Resource
	for _, name := range l.machines {
		if !strings.HasPrefix(name, metadata.InfraID+"-") {
			continue
		}
		found = append(found, platform.Resource{
			Kind: "machine", Name: name, Bootstrap: strings.HasSuffix(name, "-bootstrap"),
			Delete: func(context.Context) error {
				l.mu.Lock()
				defer l.mu.Unlock()
				l.machines = slices.DeleteFunc(l.machines, func(other string) bool { return other == name })
				return nil
			},
		})
	}
	return found, l.step("list")
}

func (l *ledger) watcher(step string) wait.Watcher {
	return func(_ context.Context, _ logrus.FieldLogger, _ *os.File, cluster watch.Cluster) error {
		l.watched = string(cluster.Kubeconfig)
		return l.step(step)
	}
}

// tester is what *testing.T, *testing.B and *rapid.T have in common.
type tester interface {
	require.TestingT
	Context() context.Context
}

// rig is an install directory and the commands that a user runs in it.
type rig struct {
	t        tester
	dir      asset.Dir
	platform ledger
	env      map[string]string
	timeout  time.Duration
	// stderr is that of the last command.
	stderr bytes.Buffer
}

func newRig(t testing.TB) *rig { return newRigIn(t, t.TempDir()) }

func newRigIn(t tester, dir string) *rig {
	r := &rig{t: t, dir: asset.Dir{Path: dir}, env: map[string]string{}}
	r.write(configFile, testConfig)
	return r
}

func (r *rig) run(use func(*Installer) error) error {
	r.stderr.Reset()
	log := NewLog(&r.stderr)
	defer log.Close()
	i, err := New(Options{
		Dir: r.dir.Path, Log: log, Timeout: r.timeout, Platforms: []platform.Platform{&r.platform, none.Platform{}},
		Getenv: func(name string) string { return cmp.Or(r.env[name], os.Getenv(name)) },
	})
	require.NoError(r.t, err)
	i.waiter.WatchAPI, i.waiter.WatchInstall = r.platform.watcher("api"), r.platform.watcher("install")
	i.waiter.WatchBootstrap = func(ctx context.Context, log logrus.FieldLogger, terminal *os.File, cluster watch.Cluster) error {
		if err := r.platform.watcher("bootstrap")(ctx, log, terminal, cluster); err != nil {
			return err
		}
		defer r.platform.cluster.join(r.platform.provisioned[len(r.platform.provisioned)-1].Machines)
		return r.platform.cluster.bootstrap(r.work())
	}
	i.creator.RestartTime = time.Millisecond
	i.creator.Dial = func(log logrus.FieldLogger, _ []byte) (*live.Cluster, error) {
		return r.platform.cluster.dial(log), nil
	}
	i.creator.DialNodes = func(pki.Keys, []string) (plan.NodeAPI, error) { return fakeAgents{r.platform.cluster}, nil }
	i.waiter.GatherBootstrap = func(context.Context) (string, error) { return "", nil }
	return use(i)
}

func (r *rig) create(stage Stage) error {
	return r.run(func(i *Installer) error { return i.Create(r.t.Context(), stage) })
}

func (r *rig) mustCreate(stage Stage) { require.NoError(r.t, r.create(stage)) }

func (r *rig) destroy(o DestroyOptions) error {
	return r.run(func(i *Installer) error { return i.DestroyCluster(r.t.Context(), o) })
}

func (r *rig) write(name, text string) {
	require.NoError(r.t, r.dir.MkdirAll(filepath.Dir(name)))
	require.NoError(r.t, os.WriteFile(r.dir.Join(name), []byte(text), 0o600))
}

func (r *rig) read(name string) string {
	data, err := os.ReadFile(r.dir.Join(name))
	require.NoError(r.t, err)
	return string(data)
}

func (r *rig) replace(name, old, replacement string) {
	require.Contains(r.t, r.read(name), old)
	r.write(name, strings.ReplaceAll(r.read(name), old, replacement))
}

// touch edits a file in a way that leaves YAML and JSON valid.
func (r *rig) touch(name string) { r.write(name, r.read(name)+"\n") }

func (r *rig) remove(names ...string) {
	for _, name := range names {
		require.NoError(r.t, os.RemoveAll(r.dir.Join(name)))
	}
}

// snapshot returns every regular file but the log.
func (r *rig) snapshot() map[string]string {
	files := map[string]string{}
	require.NoError(r.t, filepath.WalkDir(r.dir.Path, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, r.dir.Path+"/")
		if err == nil && entry.Type().IsRegular() && name != command.LogFile {
			files[name] = r.read(name)
		}
		return err
	}))
	return files
}

func (r *rig) names() []string { return slices.Sorted(maps.Keys(r.snapshot())) }

func (r *rig) infraID() string {
	t, err := workdir.ParseTarget([]byte(r.read(graph.MetadataFile)))
	require.NoError(r.t, err)
	return t.InfraID
}

// work returns what bootstrap.ign tells the bootstrap machine to do.
func (r *rig) work() api.BootstrapConfig {
	var config types.Config
	require.NoError(r.t, json.Unmarshal([]byte(r.read(graph.BootstrapFile)), &config))
	n := slices.IndexFunc(config.Storage.Files, func(f types.File) bool { return f.Path == api.BootstrapConfigFile })
	_, encoded, _ := strings.Cut(*config.Storage.Files[n].Contents.Source, ",")
	var work api.BootstrapConfig
	require.NoError(r.t, json.NewDecoder(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))).Decode(&work))
	return work
}

// applied returns the objects that the bootstrap machine applies, by their file.
func (r *rig) applied() map[string]string {
	objects := map[string]string{}
	for _, manifest := range r.work().Manifests {
		objects[manifest.Source] += string(manifest.Object)
	}
	return objects
}
