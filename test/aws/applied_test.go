//go:build e2e

package aws

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/moto"
)

// These destroy what OpenTofu made. No machine boots: TestRehearsal destroys after a whole install.

func TestDestroyAfterAnApply(t *testing.T) {
	t.Parallel()
	a := newBusyAccount(t)
	before := a.Census(t)
	// The account has room for this cluster once: what it has must not count against a second run.
	proxy := a.Proxy(t, simulator("", nil), quotas(map[string]int{"L-0263D0A3": 9, "L-F678F1CE": 4, "L-A4707A72": 3, "L-69A177A2": 5, "L-1216C47A": 30}))
	d := harness.NewDir(t, config("demo", 3, 3))
	d.Env = proxy.Env()

	provisionOnly(t, d)
	d.Install("create", "cluster", "--dry-run").OK(t)
	assert.NotContains(t, d.Read(".openshift_install.log"), "Could not check")
	assert.Subset(t, documentedActions(t), proxy.Actions())
	assert.Contains(t, anywhere(t, a.Endpoint, "list", "clusters").OK(t), d.InfraID())

	strict := a.Strict(t)
	d.Env = strict.Env()
	d.Install("destroy", "bootstrap", "--timeout", "4m").OK(t)
	for _, line := range a.Census(t) {
		assert.NotContains(t, line, d.InfraID()+"-bootstrap")
	}
	destroy(t, d)
	requireSame(t, before, a.Census(t))
	assert.Subset(t, documentedActions(t), strict.Actions())
}

func TestDestroyAfterAKilledApply(t *testing.T) {
	t.Parallel()
	a := newBusyAccount(t)
	before := a.Census(t)
	subnets := strings.Join(slices.Concat(a.shared.private, a.shared.public), ", ")
	d := harness.NewDir(t, strings.Replace(config("demo", 3, 3), "{region:", "{subnets: ["+subnets+"], region:", 1))

	// The worst moment: the private zone exists, and has no tags yet.
	var dead atomic.Bool
	reached := make(chan struct{})
	reach := sync.OnceFunc(func() { dead.Store(true); close(reached) })
	d.Env = a.Proxy(t, simulator("", nil), quotas(nil), func(c moto.Call) *moto.Reply {
		if c.Action == "route53:ChangeTagsForResource" {
			reach()
		}
		if dead.Load() {
			return c.Fail(http.StatusServiceUnavailable, "Unavailable")
		}
		return nil
	}).Env()

	create := d.Command("create", "cluster", "--timeout", "10m")
	var output strings.Builder
	create.Stderr, create.SysProcAttr = &output, &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, create.Start())
	ended := make(chan error)
	go func() { ended <- create.Wait() }()
	select {
	case err := <-ended:
		t.Fatalf("create ended before it could be killed: %v\n%s", err, &output)
	case <-reached:
		require.NoError(t, syscall.Kill(-create.Process.Pid, syscall.SIGKILL))
		<-ended
	}

	d.Env = a.Env()
	listed := d.Install("destroy", "cluster", "--dry-run").OK(t)
	for _, kind := range []string{"private zone", "security group", "shared tag on"} {
		assert.Contains(t, listed, kind)
	}
	destroy(t, d)
	requireSame(t, before, a.Census(t))
}
