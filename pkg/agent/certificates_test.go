package agent

import (
	"net/netip"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

func TestLeavesAreRenewedOnlyWhenOldOrOfAnOldCA(t *testing.T) {
	dir, now := t.TempDir(), time.Now()
	keys, err := pki.Generate(now)
	require.NoError(t, err)
	write := func() {
		for name, ca := range keys.Authorities {
			require.NoError(t, os.WriteFile(name.CertFile(dir), keys.Trusted(name), 0o600))
			require.NoError(t, os.WriteFile(name.KeyFile(dir), ca.Key, 0o600))
		}
	}
	write()
	certificates := machine{
		config: api.AgentConfig{Domain: "demo.test", Network: api.Network{Services: netip.MustParsePrefix("172.30.0.0/16"), DNSDomain: "cluster.local"}},
		self:   host.Identity{Name: "master-0", Address: netip.MustParseAddr("10.0.0.5")},
	}.masterCertificates()
	renew := func(at time.Time) (files []string) {
		require.NoError(t, renewCertificates(dir, certificates, at))
		for _, l := range certificates {
			content, err := os.ReadFile(l.path(dir))
			require.NoError(t, err)
			files = append(files, string(content))
		}
		return files
	}

	first := renew(now)
	assert.Equal(t, first, renew(now.AddDate(0, 6, 0)))
	for i, renewed := range renew(now.AddDate(0, 10, 0)) {
		assert.NotEqual(t, first[i], renewed, certificates[i].file)
	}

	// In a rotation, a CA is trusted before it signs.
	before, later := renew(now.AddDate(0, 10, 0)), now.AddDate(0, 11, 0)
	next, err := pki.NewReplacements(now.Unix(), now)
	require.NoError(t, err)
	keys = keys.TrustBoth(now.Unix(), next)
	write()
	assert.Equal(t, before, renew(later))
	keys, err = keys.IssueFromNew()
	require.NoError(t, err)
	write()
	for i, renewed := range renew(later) {
		assert.NotEqual(t, before[i], renewed, certificates[i].file)
	}
}
