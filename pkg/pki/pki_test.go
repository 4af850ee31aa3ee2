package pki

import (
	"crypto/tls"
	"crypto/x509"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var born = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func issue(t *testing.T, ca Pair, leaf Leaf) *x509.Certificate {
	pair, err := ca.Issue(leaf, born)
	require.NoError(t, err)
	parsed, err := tls.X509KeyPair(pair.PEM(), pair.PEM())
	require.NoError(t, err)
	return parsed.Leaf
}

func TestLeafIsGoodForItsPurposeAlone(t *testing.T) {
	keys, err := Generate(born)
	require.NoError(t, err)
	cert := issue(t, keys.Authorities[Root], ConfigServer("demo.example.com"))

	for _, c := range []struct {
		name  string
		ca    Authority
		host  string
		usage x509.ExtKeyUsage
		at    time.Time
		valid bool
	}{
		{"as issued", Root, "api-int.demo.example.com", x509.ExtKeyUsageServerAuth, born, true},
		{"on a clock that is half a day behind", Root, "", x509.ExtKeyUsageServerAuth, born.Add(-12 * time.Hour), true},
		{"after nine years", Root, "", x509.ExtKeyUsageServerAuth, born.AddDate(9, 0, 0), true},
		{"after eleven years", Root, "", x509.ExtKeyUsageServerAuth, born.AddDate(11, 0, 0), false},
		{"for another name", Root, "api.demo.example.com", x509.ExtKeyUsageServerAuth, born, false},
		{"as a client", Root, "", x509.ExtKeyUsageClientAuth, born, false},
		{"under another CA", APIServing, "", x509.ExtKeyUsageServerAuth, born, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			roots := x509.NewCertPool()
			require.True(t, roots.AppendCertsFromPEM(keys.Authorities[c.ca].Cert))
			_, err := cert.Verify(x509.VerifyOptions{Roots: roots, DNSName: c.host, KeyUsages: []x509.ExtKeyUsage{c.usage}, CurrentTime: c.at})
			assert.Equal(t, c.valid, err == nil, err)
		})
	}
}

func TestFresh(t *testing.T) {
	ca, err := selfSign(string(Etcd), born)
	require.NoError(t, err)
	leaf := Leaf{Name: "master-0", Hosts: []string{"localhost", "10.0.0.5"}, Lifetime: OneYear}
	cert := issue(t, ca, leaf)

	assert.True(t, leaf.Fresh(cert, born.AddDate(0, 7, 0)))
	assert.False(t, leaf.Fresh(cert, born.AddDate(0, 9, 0)), "less than a third is left")
	leaf.Hosts = []string{"10.0.0.6"}
	assert.False(t, leaf.Fresh(cert, born), "the address has changed")
	leaf.Hosts = nil
	assert.False(t, leaf.Fresh(cert, born), "a name was removed")
}
