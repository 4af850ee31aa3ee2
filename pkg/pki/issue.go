package pki

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net/netip"
	"slices"
	"time"
)

// clockSkew backdates certificates for a machine whose clock holds local time.
const clockSkew = 24 * time.Hour

// Pair is a certificate and its key, both PEM.
type Pair struct {
	Cert []byte `json:"cert"`
	Key  []byte `json:"key"`
}

// PEM joins certificate and key, so that one rename replaces both.
func (p Pair) PEM() []byte { return slices.Concat(p.Cert, p.Key) }

// NotAfter is zero for what is no certificate.
func (p Pair) NotAfter() time.Time {
	pair, err := tls.X509KeyPair(p.Cert, p.Key)
	if err != nil {
		return time.Time{}
	}
	return pair.Leaf.NotAfter
}

// Leaf describes a certificate to issue. It is a server's if it has Hosts.
type Leaf struct {
	Name   string
	Groups []string
	// Hosts are DNS names and IP addresses.
	Hosts    []string
	Client   bool
	Lifetime time.Duration
}

// ConfigServer is the leaf that machines trust when they fetch their config. The root CA signs it.
func ConfigServer(clusterDomain string) Leaf {
	return Leaf{Name: "config-server", Hosts: []string{"api-int." + clusterDomain}, Lifetime: TenYears}
}

// JournalServer is the leaf with which every machine serves its journal. It reads no other's.
func JournalServer(name string) Leaf {
	return Leaf{Name: name, Hosts: []string{name}, Lifetime: TenYears}
}

// JournalReader is the leaf that one run of gather shows to machines.
func JournalReader() Leaf { return Leaf{Name: "gather", Client: true, Lifetime: clockSkew} }

// Admin is the leaf in auth/kubeconfig. The API clients' CA signs it.
func Admin() Leaf {
	return Leaf{Name: "system:admin", Groups: []string{"system:masters"}, Client: true, Lifetime: TenYears}
}

// Issue makes a new key and has the CA p certify it.
func (p Pair) Issue(leaf Leaf, now time.Time) (Pair, error) {
	key, keyPEM, err := NewKey()
	if err != nil {
		return Pair{}, err
	}
	cert, err := p.Sign(leaf, key.Public(), now)
	return Pair{Cert: cert, Key: keyPEM}, err
}

// Sign has the CA p certify someone else's key. A server's certificate is followed by the cross-signed ones that p has.
func (p Pair) Sign(leaf Leaf, key crypto.PublicKey, now time.Time) ([]byte, error) {
	ca, err := tls.X509KeyPair(p.Cert, p.Key)
	if err != nil {
		return nil, fmt.Errorf("reading the CA for %s: %w", leaf.Name, err)
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: leaf.Name, Organization: leaf.Groups},
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              now.Add(leaf.Lifetime),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		BasicConstraintsValid: true,
	}
	if leaf.Client {
		template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageClientAuth)
	}
	if len(leaf.Hosts) > 0 {
		template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageServerAuth)
	}
	for _, host := range leaf.Hosts {
		if addr, err := netip.ParseAddr(host); err == nil {
			template.IPAddresses = append(template.IPAddresses, addr.AsSlice())
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	cert, err := encodeCertificate(template, ca.Leaf, key, ca.PrivateKey)
	if err != nil || leaf.Client {
		return cert, err
	}
	for _, der := range ca.Certificate[1:] {
		if further, err := x509.ParseCertificate(der); err == nil && !bytes.Equal(further.RawIssuer, further.RawSubject) {
			cert = append(cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
		}
	}
	return cert, nil
}

// Signed reports whether the CA p has signed cert. It needs no key.
func (p Pair) Signed(cert *x509.Certificate) bool {
	block, _ := pem.Decode(p.Cert)
	if block == nil {
		return false
	}
	ca, err := x509.ParseCertificate(block.Bytes)
	return err == nil && cert.CheckSignatureFrom(ca) == nil
}

// Fresh reports whether cert, issued for leaf, names its hosts and no others, and has a third of its life left.
func (leaf Leaf) Fresh(cert *x509.Certificate, now time.Time) bool {
	if cert.Subject.CommonName != leaf.Name || now.Add(leaf.Lifetime/3).After(cert.NotAfter) {
		return false
	}
	var wanted []string
	for _, host := range leaf.Hosts {
		if addr, err := netip.ParseAddr(host); err == nil {
			host = addr.Unmap().WithZone("").String()
		}
		wanted = append(wanted, host)
	}
	named := slices.Clone(cert.DNSNames)
	for _, address := range cert.IPAddresses {
		named = append(named, address.String())
	}
	slices.Sort(wanted)
	slices.Sort(named)
	return slices.Equal(slices.Compact(wanted), slices.Compact(named))
}

// NewKey makes an ECDSA P-256 key and returns it with its PEM form.
func NewKey() (*ecdsa.PrivateKey, []byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	// SEC 1, because the API server reads no public key out of a PKCS #8 ECDSA key.
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return nil, nil, err
	}
	return key, pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), nil
}

func encodeCertificate(template, parent *x509.Certificate, key crypto.PublicKey, signer crypto.PrivateKey) ([]byte, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key, signer)
	if err != nil {
		return nil, fmt.Errorf("signing %s: %w", template.Subject.CommonName, err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), nil
}
