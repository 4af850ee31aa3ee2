package rehearsal

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/internal/container"
	"github.com/installer/installer/test/internal/harness"
)

// Rehearsal follows one cloud. A host has room for one at a time.
type Rehearsal struct {
	t     testing.TB
	group container.Group
	names *names

	mutex sync.Mutex
	// cloud is what the host was last brought in line with.
	cloud     Cloud
	booted    map[string]Machine
	listeners map[netip.AddrPort]*listener
	// loops has the loop device of each attached volume, and volumes is the folder of all their files.
	loops   map[attachment]string
	volumes string
}

// Start asks describe what exists, every two seconds until the test ends. It asks again after an error,
// since an adapter may find the cloud in the middle of a change.
func Start(t testing.TB, describe func(context.Context) (Cloud, error)) *Rehearsal {
	t.Helper()
	r := New(t)
	var following sync.WaitGroup
	t.Cleanup(following.Wait)
	following.Go(func() {
		for ctx := t.Context(); ctx.Err() == nil; time.Sleep(2 * time.Second) {
			if cloud, err := describe(ctx); err == nil {
				assert.NoError(t, r.Apply(cloud))
			} else if ctx.Err() == nil {
				t.Logf("Describing the cloud: %v", err)
			}
		}
	})
	return r
}

// New returns a rehearsal of an empty cloud that changes only through Apply.
func New(t testing.TB) *Rehearsal {
	t.Helper()
	require.NotEmpty(t, os.Getenv("OPENSHIFT_INSTALL_TEST_ISOLATED"), "a rehearsal takes over the host's network: run it under test/isolate.sh")
	r := &Rehearsal{
		t:         t,
		group:     container.Group(filepath.Join(harness.LocalRoot, ".rehearsal")),
		booted:    map[string]Machine{},
		listeners: map[netip.AddrPort]*listener{},
		loops:     map[attachment]string{},
		volumes:   t.TempDir(),
	}
	require.NoError(t, r.group.Prepare(t.Context(), logrus.New()))
	require.NoError(t, openNetwork())
	r.names = serveNames(t)
	r.startPassthroughs()
	t.Cleanup(func() {
		if t.Failed() {
			r.dump()
		}
		assert.NoError(t, r.Apply(Cloud{}))
		assert.NoError(t, os.RemoveAll(string(r.group)))
	})
	return r
}

// Apply makes the cloud real. Rules and names come first, so that no machine boots without them.
func (r *Rehearsal) Apply(cloud Cloud) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if reflect.DeepEqual(cloud, r.cloud) {
		return nil
	}
	r.cloud = cloud
	r.names.cloud.Store(&cloud)
	return errors.Join(setFirewall(cloud), setRoutes(cloud), r.setListeners(cloud), r.setMachines(cloud), r.setVolumes(cloud))
}

// Hostnames lists the machines that have booted and not gone, in order.
func (r *Rehearsal) Hostnames() []string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var names []string
	for m := range maps.Values(r.booted) {
		names = append(names, m.Hostname)
	}
	slices.Sort(names)
	return names
}

// Exec runs a program on a machine.
func (r *Rehearsal) Exec(hostname string, args ...string) harness.Result {
	m, found := r.find(hostname)
	if !found {
		return harness.Result{Output: fmt.Sprintf("there is no machine %s", hostname), Code: -1}
	}
	return harness.Run(m.Command(context.Background(), args...))
}

// Console gives the last of what Ignition said on a machine.
func (r *Rehearsal) Console(hostname string) string {
	if m, found := r.find(hostname); found {
		return m.Console()
	}
	return ""
}

func (r *Rehearsal) find(hostname string) (container.Machine, bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for id, m := range r.booted {
		if m.Hostname == hostname {
			return r.group.Machine(id), true
		}
	}
	return container.Machine{}, false
}

// dump logs what helps to understand a failed test.
func (r *Rehearsal) dump() {
	for _, name := range r.Hostnames() {
		journal := r.Exec(name, "journalctl", "--unit", "cluster-*", "--lines", "25")
		r.t.Logf("%s:\n%s\n%s", name, r.Console(name), journal.Output)
	}
	r.t.Logf("Zones: %v", r.cloud.Zones)
	r.t.Logf("Refused by the firewall since it last changed:\n%s", harness.Shell(`iptables-save -c | grep -- '^\[[1-9].* -j DROP'`).Output)
}

// LoadWorkload gives machines the image of harness.Dir.StartPod.
func (r *Rehearsal) LoadWorkload(t testing.TB, hostnames ...string) {
	archive := harness.WorkloadArchive(t)
	listener, err := net.Listen("tcp", net.JoinHostPort(Outside.String(), "0"))
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, archive) }))
	}()
	for _, hostname := range hostnames {
		r.Exec(hostname, "sh", "-ec", "curl -fsS http://"+listener.Addr().String()+" | ctr -n k8s.io images import -").OK(t)
	}
}
