//go:build e2e

package none

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/internal/container"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/test/internal/harness"
)

func TestRecovery(t *testing.T) {
	const later = api.WorkFolder + "/"
	s := newSite(t, strings.Replace(config, "name: worker, replicas: 1", "name: worker, replicas: 0", 1))
	s.useKubectl()
	s.startDNS()
	s.startBalancer()
	s.serve()
	bootAll := func(folder string) (bootstrap container.Machine, masters []container.Machine) {
		bootstrap = s.boot("bootstrap", folder+"bootstrap", 9)
		for n := range byte(3) {
			masters = append(masters, s.boot(fmt.Sprint("master-", n), folder+"master", 10+n))
		}
		return bootstrap, masters
	}
	awaitLog := func(text string) {
		harness.Eventually(t, func(t *assert.CollectT) { assert.Contains(t, s.Read(".openshift_install.log"), text) })
	}
	bootstrap, masters := bootAll("")
	s.Install("wait-for", "bootstrap-complete", "--timeout", "6m").OK(t)
	require.NoError(t, bootstrap.Delete(t.Context()))
	s.Create()

	t.Log("A master that is cut off is replaced, and retires when it is back")
	cut := func(state string) { harness.Shell(`ip link set machine12 "$1"`, state).OK(t) }
	cut("down")
	job := s.Start("replace", "machine", "master-2", "--timeout", "6m")
	awaitLog("Boot one new master from " + s.Join(later+"master.ign"))
	invitation := s.Read(later + "master.ign")
	masters = append(masters, s.boot("master-3", later+"master", 13))
	t.Log(job.Wait().OK(t))
	cut("up")
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, "inactive\ninactive\ninactive\n", harness.Run(masters[2].Command(s.t.Context(), "systemctl", "is-active", "etcd", "kube-apiserver", "kubelet")).Output)
	})
	assert.Equal(t, "master-0 master-1 master-3", s.Get(t, "nodes", "{.items[*].metadata.name}"))
	s.Install("status", "--check").OK(t)

	t.Log("Neither the invitation nor master.ign gives the keys now")
	for _, file := range []string{invitation, s.Read("master.ign")} {
		assert.Equal(t, "403", harness.Shell(`curl -ks -o /dev/null -w '%{http_code}' -H "Authorization: $(echo "$1" | grep -o 'Bearer [A-Z0-9]*')" "$2"`,
			file, "https://api-int.metal.cluster.test:22623/config/master").OK(t))
	}

	t.Log("With every master lost, a restore says what to boot")
	file := s.BackUp()
	for _, m := range masters {
		require.NoError(t, m.Delete(t.Context()))
	}
	job = s.Start(harness.RestoreArgs(file)...)
	awaitLog("Boot a bootstrap machine from")
	bootAll(later)
	s.AssertRestored(job.Wait())
	assert.Equal(t, "master-0 master-1 master-2", s.Get(t, "nodes", "{.items[*].metadata.name}"))
	_, err := os.Stat(s.Join(later))
	assert.ErrorIs(t, err, os.ErrNotExist, "the files hold keys")
}
