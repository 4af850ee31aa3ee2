package pki

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// rotated returns the keys before a rotation, and after each of its steps.
func rotated(t *testing.T, k Keys) []Keys {
	number := born.Unix() + k.Rotation
	next, err := NewReplacements(number, born)
	require.NoError(t, err)
	first := k.TrustBoth(number, next)
	second, err := first.IssueFromNew()
	require.NoError(t, err)
	return []Keys{k, first, second, second.DropOld()}
}

func generate(t *testing.T) Keys {
	k, err := Generate(born)
	require.NoError(t, err)
	return k
}

// accepts reports whether a machine with the first keys accepts a certificate that a master with the second keys issues.
func accepts(t *testing.T, verifier, issuer Keys, name Authority, leaf Leaf) bool {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(name.CertFile(dir), issuer.Trusted(name), 0o600))
	require.NoError(t, os.WriteFile(name.KeyFile(dir), issuer.Authorities[name].Key, 0o600))
	require.NoError(t, os.WriteFile(name.CrossSignedFile(dir), slices.Concat(issuer.CrossSigned[name]...), 0o600))
	signer, err := name.Load(dir)
	require.NoError(t, err)
	pair, err := signer.Issue(leaf, born)
	require.NoError(t, err)
	shown, err := tls.X509KeyPair(pair.Cert, pair.Key)
	require.NoError(t, err)
	require.True(t, signer.Signed(shown.Leaf) && name.Names(shown.Leaf))

	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), CurrentTime: born, KeyUsages: shown.Leaf.ExtKeyUsage}
	options.Roots.AppendCertsFromPEM(verifier.Trusted(name))
	options.Intermediates.AppendCertsFromPEM(pair.Cert)
	_, err = shown.Leaf.Verify(options)
	return err == nil
}

var (
	someClient = Leaf{Name: "client", Client: true, Lifetime: OneYear}
	someServer = Leaf{Name: "server", Hosts: []string{"server"}, Lifetime: OneYear}
)

func TestNeighbouringStepsWorkTogether(t *testing.T) {
	steps := rotated(t, generate(t))
	for n := range 3 {
		for _, pair := range [][2]Keys{{steps[n], steps[n+1]}, {steps[n+1], steps[n]}} {
			for _, name := range authorities {
				assert.True(t, accepts(t, pair[0], pair[1], name, someClient), "%s, after step %d", name, n)
			}
			assert.Contains(t, pair[0].EncryptionKeys(), pair[1].EncryptionKeys()[0])
			assert.Contains(t, [][]byte{pair[0].ServiceAccount, pair[0].Standby().ServiceAccount}, pair[1].ServiceAccount)
		}
	}
}

func TestTheSecondStepChangesNoTrust(t *testing.T) {
	steps := rotated(t, generate(t))
	assert.Equal(t, steps[1].Trusted(Etcd), steps[2].Trusted(Etcd))
}

func TestTheLastStepLeavesNoOldKeyThatSigns(t *testing.T) {
	steps := rotated(t, generate(t))
	before, after := steps[0], steps[3]
	state, err := json.Marshal(after)
	require.NoError(t, err)
	for _, name := range authorities {
		assert.False(t, accepts(t, after, before, name, someClient), name)
		assert.False(t, accepts(t, after, before, name, someServer), name)
		key, err := json.Marshal(before.Authorities[name].Key)
		require.NoError(t, err)
		assert.NotContains(t, string(state), string(key), name)
	}
	assert.NotEqual(t, before.ServiceAccount, after.ServiceAccount)
	assert.Equal(t, []EncryptionKey{{"key1", before.Encryption}}, before.EncryptionKeys())
	assert.NotEqual(t, before.Encryption, after.Encryption)
}

func TestAClientWithAnOldCAStillTrustsServers(t *testing.T) {
	first := generate(t)
	latest := first
	for n := 1; n <= mostCrossSigned+1; n++ {
		latest = rotated(t, latest)[3]
		assert.Equal(t, n <= mostCrossSigned, accepts(t, first, latest, APIServing, someServer), "after %d rotations", n)
		assert.False(t, accepts(t, first, latest, KubeletSigner, someClient))
		assert.Len(t, latest.EncryptionKeys(), n+1)
	}
}

func TestAStepCanBeRepeated(t *testing.T) {
	steps := rotated(t, generate(t))
	for _, k := range steps[2:] {
		again, err := k.TrustBoth(k.Rotation, *steps[1].Incoming).IssueFromNew()
		require.NoError(t, err)
		assert.Equal(t, k, again)
	}
}
