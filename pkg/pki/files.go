package pki

import (
	"os"
	"path/filepath"
)

// CertFile is where the authority's certificate lies in a machine's PKI folder.
func (a Authority) CertFile(dir string) string { return filepath.Join(dir, string(a)+".crt") }

// KeyFile is where the authority's key lies in a machine's PKI folder.
func (a Authority) KeyFile(dir string) string { return filepath.Join(dir, string(a)+".key") }

// Load reads the authority from a machine's PKI folder.
func (a Authority) Load(dir string) (Pair, error) {
	cert, err := os.ReadFile(a.CertFile(dir))
	if err != nil {
		return Pair{}, err
	}
	key, err := os.ReadFile(a.KeyFile(dir))
	return Pair{Cert: cert, Key: key}, err
}
