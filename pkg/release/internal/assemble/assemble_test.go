package assemble

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/zstd"
	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/pkg/api"
)

const program = "the kubelet"

// rig is an empty cache, an empty PATH and a server that publishes one program.
type rig struct {
	dir, path string
	pin       lock.Pin
	requests  atomic.Int32
}

func newRig(t *testing.T, publish http.HandlerFunc) *rig {
	t.Helper()
	r := &rig{dir: t.TempDir(), path: t.TempDir()}
	t.Setenv("PATH", r.path)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		publish(w, request)
	}))
	t.Cleanup(server.Close)
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(program)))
	r.pin = lock.Pin{
		Name: "kubelet", Version: "1.2.3", Kind: api.KindProgram, For: api.ForNodes,
		Conda:     &lock.Conda{Package: "kubernetes-node", Build: "h0_0", SHA256: sum},
		Downloads: map[string]lock.Download{nodePlatform: {URL: server.URL, SHA256: sum}},
	}
	return r
}

func serve(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

// fake puts a shell script on PATH.
func (r *rig) fake(t *testing.T, name, script string) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(r.path, name), []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+script), 0o755))
}

func (r *rig) assemble(ctx context.Context) (job, error) {
	j, err := newJob(r.dir, r.pin)
	if err != nil {
		return j, err
	}
	log, _ := logtest.NewNullLogger()
	return j, assemble(ctx, log, r.dir, []job{j})
}

// unpacked assembles the pin and returns what its stored file decodes to.
func (r *rig) unpacked(t *testing.T) string {
	t.Helper()
	j, err := r.assemble(t.Context())
	require.NoError(t, err)
	stored, err := os.ReadFile(j.file)
	require.NoError(t, err)
	c, ok := j.load()
	require.True(t, ok)
	require.Equal(t, fmt.Sprintf("%x", sha256.Sum256(stored)), c.SHA256)
	content, err := zstd.DecodeTo(nil, stored)
	require.NoError(t, err)
	return string(content)
}

func TestInstallersAtOnceDownloadOnce(t *testing.T) {
	r := newRig(t, serve(program))
	var installers errgroup.Group
	for range 3 {
		installers.Go(func() error { _, err := r.assemble(t.Context()); return err })
	}
	require.NoError(t, installers.Wait())
	assert.Equal(t, program, r.unpacked(t))
	assert.EqualValues(t, 1, r.requests.Load())
}

func TestCacheHeals(t *testing.T) {
	tests := []struct {
		name string
		harm func(j job) error
	}{
		{"file removed", func(j job) error { return os.Remove(j.file) }},
		{"file cut short", func(j job) error { return os.Truncate(j.file, 3) }},
		{"record cut short", func(j job) error { return os.Truncate(j.record, 3) }},
		{"rejected by a reader", func(j job) error {
			cache := Cache{entries: map[string]entry{j.Name: j.entry}}
			cache.Reject(j.Component())
			return nil
		}},
		{"killed before the record", func(j job) error {
			if err := os.MkdirAll(filepath.Join(filepath.Dir(j.file), "work", "left"), 0o755); err != nil {
				return err
			}
			return os.Remove(j.record)
		}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r := newRig(t, serve(program))
			j, err := r.assemble(t.Context())
			require.NoError(t, err)
			require.NoError(t, tt.harm(j))

			assert.Equal(t, program, r.unpacked(t))
			assert.EqualValues(t, 2, r.requests.Load())
			assert.NoDirExists(t, filepath.Join(r.dir, "work"))
		})
	}
}

func TestNewPinIsAssembledAgain(t *testing.T) {
	r := newRig(t, serve(program))
	r.unpacked(t)
	r.pin.Version = "1.2.4"
	r.unpacked(t)
	assert.EqualValues(t, 2, r.requests.Load())
}

func TestFailedDownloadIsNotCached(t *testing.T) {
	tests := []struct {
		name    string
		publish http.HandlerFunc
		want    string
	}{
		{"other bytes", serve("something else"), "digest mismatch"},
		{"not found", http.NotFound, "404 Not Found"},
		{"cut short", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") }, "unexpected EOF"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			j, err := newRig(t, tt.publish).assemble(t.Context())
			require.ErrorContains(t, err, tt.want)
			assert.ErrorContains(t, err, "assembling kubelet")
			assert.NoFileExists(t, j.record)
		})
	}
}

func TestWaitForTheLockCanBeInterrupted(t *testing.T) {
	r := newRig(t, serve(program))
	guard, err := lockCache(t.Context(), nil, r.dir)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = r.assemble(ctx)
	require.ErrorIs(t, err, context.Canceled)
	require.NoError(t, guard.Unlock())
}

func TestMicromambaComesFirst(t *testing.T) {
	r := newRig(t, http.NotFound)
	r.fake(t, "micromamba", `case "$*" in *kubernetes-node==1.2.3=h0_0) ;; *) exit 1 ;; esac
mkdir -p prefix/bin; printf '`+program+`' >prefix/bin/kubelet`)
	assert.Equal(t, program, r.unpacked(t))

	t.Setenv("PATH", "")
	assert.Equal(t, program, r.unpacked(t), "the entry outlives micromamba")
	assert.Zero(t, r.requests.Load())
}

func TestMicromambaErrors(t *testing.T) {
	tests := []struct{ name, script, want string }{
		{"other bytes", "mkdir -p prefix/bin; echo other >prefix/bin/kubelet", "kubelet from conda-forge: digest mismatch"},
		{"failure", "echo no route to https://me:hunter2@example.com/x; exit 1", "no route to https://example.com/x"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r := newRig(t, http.NotFound)
			r.fake(t, "micromamba", tt.script)
			_, err := r.assemble(t.Context())
			require.ErrorContains(t, err, tt.want)
		})
	}
}

func TestGoIgnoresTheUsersSettings(t *testing.T) {
	r := newRig(t, http.NotFound)
	r.pin = lock.Pin{Name: "pause", Kind: api.KindProgram, For: api.ForNodes, Go: &lock.Go{Module: "pause", Package: "pause"}}
	r.fake(t, "go", `mkdir bin; echo $GOOS $GOARCH $CGO_ENABLED $GOWORK $GOFLAGS *.go *.mod >bin/pause`)
	for _, name := range []string{"GOOS", "GOARCH", "CGO_ENABLED", "GOWORK", "GOFLAGS"} {
		t.Setenv(name, "mine")
	}
	assert.Equal(t, "linux amd64 0 off -mod=readonly main.go go.mod\n", r.unpacked(t))
}

func TestNoSource(t *testing.T) {
	tests := []struct {
		name string
		pin  lock.Pin
		want string
	}{
		{"no Go", lock.Pin{Name: "pause", Go: &lock.Go{Module: "pause"}}, "building pause needs Go"},
		{"nothing for this host", lock.Pin{Name: "kubectl", For: api.ForHost}, "pins no kubectl for"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r := newRig(t, http.NotFound)
			r.pin = tt.pin
			_, err := r.assemble(t.Context())
			require.ErrorContains(t, err, tt.want)
		})
	}
}
