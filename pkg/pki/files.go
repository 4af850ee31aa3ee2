package pki

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// CertFile is where the authority's trusted certificates lie in a machine's PKI folder.
func (a Authority) CertFile(dir string) string { return filepath.Join(dir, string(a)+".crt") }

// KeyFile is where the authority's key lies in a machine's PKI folder.
func (a Authority) KeyFile(dir string) string { return filepath.Join(dir, string(a)+".key") }

// CrossSignedFile is where its Keys.CrossSigned lie, if it has any.
func (a Authority) CrossSignedFile(dir string) string {
	return filepath.Join(dir, string(a)+"-cross-signed.crt")
}

// Load reads the authority from a machine's PKI folder. The pair's first certificate is the one that signs.
func (a Authority) Load(dir string) (Pair, error) {
	cert, err := os.ReadFile(a.CertFile(dir))
	if err != nil {
		return Pair{}, err
	}
	crossSigned, err := os.ReadFile(a.CrossSignedFile(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Pair{}, err
	}
	key, err := os.ReadFile(a.KeyFile(dir))
	if err != nil {
		return Pair{}, err
	}
	// In the second step of a rotation, the key is that of the second certificate.
	if _, err := tls.X509KeyPair(cert, key); err != nil {
		if first, rest := pem.Decode(cert); first != nil {
			cert = slices.Concat(rest, pem.EncodeToMemory(first))
		}
	}
	return Pair{Cert: append(cert, crossSigned...), Key: key}, nil
}

// Pool reads the authority's certificate from a machine's PKI folder.
func (a Authority) Pool(dir string) (*x509.CertPool, error) {
	cert, err := os.ReadFile(a.CertFile(dir))
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(cert) {
		return nil, fmt.Errorf("%s holds no certificate", a.CertFile(dir))
	}
	return pool, nil
}

// ClientConfig trusts only this authority's servers. If pairFile is set, it shows them
// the certificate in that file, read at each handshake so that renewals count.
func (a Authority) ClientConfig(dir, pairFile string) (*tls.Config, error) {
	pool, err := a.Pool(dir)
	config := &tls.Config{RootCAs: pool, MinVersion: tls.VersionTLS12}
	if pairFile != "" {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			pair, err := tls.LoadX509KeyPair(pairFile, pairFile)
			return &pair, err
		}
	}
	return config, err
}
