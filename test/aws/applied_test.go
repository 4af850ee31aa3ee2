//go:build e2e

package aws

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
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

	killAt(t, a.Endpoint, d, tagsTheZone)
	listed := d.Install("destroy", "cluster", "--dry-run").OK(t)
	for _, kind := range []string{"private zone", "security group", "shared tag on"} {
		assert.Contains(t, listed, kind)
	}
	destroy(t, d)
	requireSame(t, before, a.Census(t))
}

func TestResumeAfterKills(t *testing.T) {
	t.Parallel()
	endpoint := moto.Start(t, "127.0.0.1", stockImages(t)...)
	seed(t, endpoint)
	before := endpoint.Census(t)
	d := harness.NewDir(t, config("demo", 1, 1))
	inventory := func() inventory { return made(takeInventory(t.Context(), endpoint)) }

	killAt(t, endpoint, d, tagsTheZone)
	killAt(t, endpoint, d, func(c moto.Call) bool {
		return c.Action == "ec2:RunInstances" && c.Form.Get("InstanceType") == "t3.small"
	})
	master := inventory().named("-master-0")
	provisionOnly(t, d)
	found := inventory()
	assert.Len(t, found.servers, 3, "a master, a worker and the bootstrap machine")
	assert.Len(t, found.zones, 2, "the public one and the private one")
	assert.Equal(t, *master[0].InstanceId, *found.named("-master-0")[0].InstanceId)

	// What a kill leaves at the very end: a machine that serves, and that the state may lack.
	require.NoError(t, os.Remove(d.Join("terraform.bootstrap.tfstate")))
	d.Write("terraform.bootstrap.applying", "")
	require.NoError(t, os.Remove(d.Join(".openshift_install.log")))
	provisionOnly(t, d)
	bootstrap := inventory().named("-bootstrap")
	require.Len(t, bootstrap, 1)
	assert.Equal(t, *found.named("-bootstrap")[0].InstanceId, *bootstrap[0].InstanceId)

	require.NoError(t, os.Remove(d.Join("terraform.tfstate")))
	result := d.Install("create", "cluster", "--timeout", "1m")
	assert.Equal(t, 4, result.Code)
	assert.Contains(t, result.Output, "terraform.tfstate does not know of instance "+*master[0].InstanceId)

	destroy(t, d)
	requireSame(t, before, endpoint.Census(t))
	assert.NoFileExists(t, d.Join("terraform.bootstrap.applying"))
}

// tagsTheZone is the worst moment for a kill: the private zone exists, and has no tags yet.
func tagsTheZone(c moto.Call) bool { return c.Action == "route53:ChangeTagsForResource" }

// killAt runs `create cluster` and kills it at a request, which does not reach moto, nor does any after it.
func killAt(t testing.TB, endpoint moto.Endpoint, d *harness.Dir, moment func(moto.Call) bool) {
	var (
		mutex sync.Mutex
		dead  bool
	)
	reached := make(chan struct{})
	d.Env = endpoint.Proxy(t, func(c moto.Call) *moto.Reply {
		mutex.Lock()
		defer mutex.Unlock()
		if !dead && moment(c) {
			dead = true
			close(reached)
		}
		if dead {
			return c.Fail(http.StatusServiceUnavailable, "Unavailable")
		}
		return nil
	}, simulator("", nil), quotas(nil)).Env()
	create := d.Command("create", "cluster", "--timeout", "10m")
	d.Env = endpoint.Env()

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
}
