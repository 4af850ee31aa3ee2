package converge

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
)

// worker makes a revision from a config in YAML, with programs whose content is their version.
func worker(t *testing.T, config string, programs ...string) revision.Revision {
	var parsed types.Config
	require.NoError(t, yaml.UnmarshalStrict([]byte(config), &parsed))
	agent := api.AgentConfig{Pool: "worker"}
	for _, program := range programs {
		name, _, _ := strings.Cut(program, " ")
		agent.Release.Components = append(agent.Release.Components, api.Component{
			Name: name, File: name, Kind: api.KindProgram, For: api.ForNodes, Size: int64(len(program)), SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(program))),
		})
	}
	settings, err := json.Marshal(agent)
	require.NoError(t, err)
	parsed.Storage.Files = append(parsed.Storage.Files, types.File{
		Node: types.Node{Path: api.AgentConfigFile, Overwrite: new(true)}, FileEmbedded1: types.FileEmbedded1{Contents: inline(settings)},
	})
	r, err := json.Marshal(parsed)
	require.NoError(t, err)
	return r
}

func put(t *testing.T, n Node, name, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(n.path(name)), 0o755))
	require.NoError(t, os.WriteFile(n.path(name), []byte(content), 0o644))
}

// newNode is a small operating system with an empty revision.
func newNode(t *testing.T) Node {
	log, _ := test.NewNullLogger()
	n := Node{Log: log, root: t.TempDir()}
	put(t, n, "/etc/hosts", "127.0.0.1 localhost\n")
	put(t, n, "/etc/motd", "welcome")
	put(t, n, presetFile, "enable theirs.service\n")
	put(t, n, osUnitDir+"/ssh.service", "[Install]\nWantedBy=multi-user.target\nAlias=sshd.service\n")
	put(t, n, revision.FirstFile, string(worker(t, "")))
	put(t, n, api.AgentConfigFile, must(n.layout(worker(t, ""))).text(api.AgentConfigFile))
	for _, program := range []string{"kubelet 1", "kubelet 2", "old 1"} {
		require.NoError(t, n.Store().Put(must(worker(t, "", program).Agent()).Release.Components[0], strings.NewReader(program)))
	}
	return n
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// change does the part of an attempt that needs no systemd.
func change(t *testing.T, n Node, next revision.Revision) error {
	if _, err := n.Stage(t.Context(), next, nil); err != nil {
		return err
	}
	require.NoError(t, n.update(func(r *record) error {
		r.Attempt = revision.Attempt{Order: revision.Order{ID: next.ID()}, Number: r.Attempt.Number + 1}
		return nil
	}))
	d := must(n.newDiff(must(n.record()), next))
	if _, err := d.write(); err != nil {
		return err
	}
	return n.commit(d.originals, nil, nil)
}

// tree describes all but the agent's own state.
func tree(t *testing.T, n Node) map[string]string {
	found := map[string]string{}
	require.NoError(t, filepath.WalkDir(n.root, func(name string, entry fs.DirEntry, err error) error {
		short := strings.TrimPrefix(name, n.root)
		if err != nil || short == "/var" || short == api.ReleaseDir+"/sha256" {
			return fs.SkipDir
		}
		target, _ := os.Readlink(name)
		found[short] = must(entry.Info()).Mode().String() + " " + target
		if entry.Type().IsRegular() {
			found[short] += string(must(os.ReadFile(name)))
		}
		return nil
	}))
	return found
}

const (
	firstConfig = `
storage:
  files:
  - {path: /etc/hosts, append: [{source: "data:,10.0.0.1%20one%0A"}]}
  - {path: /etc/motd, overwrite: true, mode: 0600, contents: {source: "data:,ours"}}
  - {path: /etc/app/deep/settings, contents: {source: "data:,1"}}
  - {path: /etc/shape, contents: {source: "data:,a%20file"}}
  links: [{path: /etc/current, target: /etc/app}]
systemd:
  units:
  - {name: ssh.service, enabled: true}
  - {name: app.service, enabled: true, contents: "[Service]\nExecStart=/bin/app /etc/app\n[Install]\nWantedBy=multi-user.target\n"}`
	secondConfig = `
storage:
  files:
  - {path: /etc/hosts, append: [{source: "data:,10.0.0.2%20two%0A"}]}
  - {path: /etc/shape/inside, contents: {compression: gzip, source: "data:;base64,H4sIAAAAAAAAA8tIzcnJBwCGphA2BQAAAA=="}}
  directories: [{path: /etc/shape, mode: 0750}]
  links: [{path: /etc/current, target: /etc/shape}, {path: /etc/twin, target: /etc/shape/inside, hard: true}]
systemd:
  units: [{name: ssh.service, mask: true}]`
)

func TestFilesComeAndGo(t *testing.T) {
	n := newNode(t)
	before := tree(t, n)
	require.NoError(t, change(t, n, worker(t, firstConfig)))
	got := tree(t, n)
	assert.Equal(t, "-rw-r--r-- 127.0.0.1 localhost\n10.0.0.1 one\n", got["/etc/hosts"])
	assert.Equal(t, "-rw------- ours", got["/etc/motd"])
	assert.Contains(t, got[unitDir+"/multi-user.target.wants/app.service"], unitDir+"/app.service")
	assert.Contains(t, got[unitDir+"/sshd.service"], osUnitDir+"/ssh.service")

	require.NoError(t, change(t, n, worker(t, secondConfig)))
	direct := newNode(t)
	require.NoError(t, change(t, direct, worker(t, secondConfig)))
	assert.Equal(t, tree(t, direct), tree(t, n), "the way there makes no difference")
	assert.Equal(t, "-rw-r--r-- hello", tree(t, n)["/etc/twin"])

	require.NoError(t, change(t, n, worker(t, "")))
	assert.Equal(t, before, tree(t, n))
}

func TestAFolderWithOthersFilesStays(t *testing.T) {
	n := newNode(t)
	require.NoError(t, change(t, n, worker(t, firstConfig)))
	put(t, n, "/etc/app/theirs", "data")
	require.NoError(t, change(t, n, worker(t, "")))
	assert.FileExists(t, n.path("/etc/app/theirs"))
	assert.NoDirExists(t, n.path("/etc/app/deep"))
}

func TestWhatAFirstBootAppendedIsCutOut(t *testing.T) {
	n := newNode(t)
	put(t, n, revision.FirstFile, string(worker(t, firstConfig)))
	put(t, n, "/etc/hosts", "127.0.0.1 localhost\n10.0.0.1 one\nadded by hand\n")
	require.NoError(t, change(t, n, worker(t, "")))
	assert.Equal(t, "-rw-r--r-- 127.0.0.1 localhost\nadded by hand\n", tree(t, n)["/etc/hosts"])
}

func TestRefusals(t *testing.T) {
	for config, want := range map[string]string{
		`storage: {files: [{path: /etc/motd, contents: {source: "data:,x"}}]}`:              "overwrite: true",
		`storage: {files: [{path: /etc/x, user: {name: no-such-user}}]}`:                    `"no-such-user" does not exist`,
		`storage: {files: [{path: /etc/x, contents: {source: "s3://bucket/x"}}]}`:           "the source of /etc/x cannot change in place",
		`{kernelArguments: {shouldExist: [quiet]}, storage: {disks: [{device: /dev/vdb}]}}`: "kernelArguments and storage.disks cannot",
	} {
		n := newNode(t)
		before := tree(t, n)
		assert.ErrorContains(t, change(t, n, worker(t, config)), want)
		assert.Equal(t, before, tree(t, n))
	}
}

func TestRemoteSource(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, r.Header.Get("X-Word")) }))
	defer server.Close()
	config := func(word string) revision.Revision {
		return worker(t, fmt.Sprintf(`storage: {files: [{path: /etc/x, contents: {source: %q, httpHeaders: [{name: X-Word, value: %s}], verification: {hash: sha256-%x}}}]}`,
			server.URL+"/?secret", word, sha256.Sum256([]byte("right"))))
	}
	n := newNode(t)
	err := change(t, n, config("wrong"))
	require.ErrorContains(t, err, "verification.hash says")
	assert.NotContains(t, err.Error(), "secret")
	require.NoError(t, change(t, n, config("right")))
	assert.Equal(t, "-rw-r--r-- right", tree(t, n)["/etc/x"])
}

// TestPowerCut copies the disk after every step of a change, and of going back from its middle, and boots each copy.
func TestPowerCut(t *testing.T) {
	n := newNode(t)
	old, next := worker(t, firstConfig, "kubelet 1", "old 1"), worker(t, secondConfig, "kubelet 2")
	require.NoError(t, change(t, n, old))
	want := map[string]map[string]string{old.ID(): tree(t, n)}
	var disks []Node
	cutting := func(n Node) Node {
		n.afterStep = func() {
			disk := Node{Log: n.Log, root: t.TempDir()}
			require.NoError(t, command{"cp", "-a", n.root + "/.", disk.root}.run(t.Context()))
			disks = append(disks, disk)
		}
		return n
	}
	require.NoError(t, change(t, cutting(n), next))
	want[next.ID()] = tree(t, n)
	require.Equal(t, "-rwxr-xr-x kubelet 2", want[next.ID()][api.BinDir+"/kubelet"])
	require.NotContains(t, want[next.ID()], api.BinDir+"/old")
	must(cutting(disks[len(disks)-2]).recoverFiles())

	outcomes := map[string]int{}
	for step, disk := range disks {
		must(disk.recoverFiles())
		r := must(disk.record())
		assert.False(t, r.applying())
		assert.Equal(t, want[r.Current], tree(t, disk), "step %d", step)
		outcomes[r.Current]++
	}
	assert.Greater(t, outcomes[old.ID()], 40)
	assert.Equal(t, 1, outcomes[next.ID()], "only the last step commits")
}
