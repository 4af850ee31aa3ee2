//go:build e2e

package recover

import (
	"crypto/tls"
	"crypto/x509"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/test/internal/harness"
)

// expire replaces each of a machine's certificates that last a year by one that ended a month ago, and counts them.
func expire(t *testing.T, m harness.Machine, keys pki.Keys) (count int) {
	for _, file := range strings.Fields(m.Exec("sh", "-c", "ls /etc/cluster/pki/*.pem /var/lib/kubelet/pki/*-current.pem").OK(t)) {
		text := []byte(m.Exec("cat", file).OK(t))
		pair, err := tls.X509KeyPair(text, text)
		require.NoError(t, err)
		old := pair.Leaf
		if time.Until(old.NotAfter) > pki.OneYear {
			continue
		}
		leaf := pki.Leaf{
			Name: old.Subject.CommonName, Groups: old.Subject.Organization, Hosts: old.DNSNames,
			Client: slices.Contains(old.ExtKeyUsage, x509.ExtKeyUsageClientAuth), Lifetime: pki.OneYear,
		}
		for _, address := range old.IPAddresses {
			leaf.Hosts = append(leaf.Hosts, address.String())
		}
		expired, err := keys.Authorities[pki.Authority(old.Issuer.CommonName)].Issue(leaf, time.Now().AddDate(0, -13, 0))
		require.NoError(t, err)
		m.Exec("sh", "-ec", `printf %s "$0" >"$1"`, string(expired.PEM()), file).OK(t)
		count++
	}
	return count
}

// Machines share the host's clock, so the test ages their certificates instead.
func TestAClusterThatWasOffForOverAYearStarts(t *testing.T) {
	d := harness.NewDir(t, harness.LocalConfig("expired", 3, 1))
	d.Create()
	d.Install("load", "image", harness.WorkloadArchive(t)).OK(t)
	d.StartPod("old", "nodeName: "+d.Machine("worker-0").Name())
	setMark(t, d, "before")
	store, err := asset.Read(asset.Dir{Path: d.Path})
	require.NoError(t, err)
	keys, err := asset.Recall[pki.Keys](store, "keys")
	require.NoError(t, err)

	nodes := d.Nodes()
	for _, name := range nodes {
		d.Machine(name).Exec("systemctl", "stop", "cluster-agent", "kubelet").OK(t)
	}
	for _, name := range nodes {
		require.GreaterOrEqual(t, expire(t, d.Machine(name), keys), 2)
		d.Machine(name).PowerOff(t)
	}

	t.Log(d.Apply())
	assert.NotContains(t, d.Install("status", "--check").OK(t), "Warning")
	assert.Equal(t, "before", mark(t, d))
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, d.GetFrom("old", "http://old.default.svc.cluster.local").OK(t), "old was called")
	})
}
