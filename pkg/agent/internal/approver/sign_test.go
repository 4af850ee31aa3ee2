package approver

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/client-go/util/cert"

	"github.com/installer/installer/pkg/pki"
)

func TestCertify(t *testing.T) {
	now := time.Now()
	keys, err := pki.Generate(now)
	require.NoError(t, err)
	key, _, err := pki.NewKey()
	require.NoError(t, err)
	const client, serving = certificatesv1.KubeAPIServerClientKubeletSignerName, certificatesv1.KubeletServingSignerName

	for name, c := range map[string]struct {
		signer, group string
		names         []string
		usage         []x509.ExtKeyUsage
	}{
		"a client":               {client, "system:nodes", nil, []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}},
		"a client with names":    {client, "system:nodes", []string{"a"}, []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}},
		"a server":               {serving, "system:nodes", []string{"a"}, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}},
		"a server without names": {serving, "system:nodes", nil, nil},
		"an administrator":       {client, "system:masters", nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			request, err := cert.MakeCSR(key, &pkix.Name{CommonName: "system:node:a", Organization: []string{c.group}}, c.names, nil)
			require.NoError(t, err)
			signed, err := certify(keys.Authorities[pki.KubeletSigner], certificatesv1.CertificateSigningRequestSpec{SignerName: c.signer, Request: request}, now)
			if c.usage == nil {
				require.Error(t, err)
				return
			}
			certificates, err := cert.ParseCertsPEM(signed)
			require.NoError(t, err)
			assert.Equal(t, c.usage, certificates[0].ExtKeyUsage)
			assert.True(t, certificates[0].NotBefore.Before(now.Add(-time.Hour)))
		})
	}
}
