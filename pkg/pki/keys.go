// Package pki makes a cluster's keys and certificates.
package pki

import (
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"strings"
	"time"
)

// Authority names a self-signed CA. Each has one purpose, so that a
// certificate made for one can never pass for another.
type Authority string

// A cluster's authorities.
const (
	Root          Authority = "root-ca"           // the config server
	APIServing    Authority = "api-serving-ca"    // the API server, controller manager and scheduler
	APIClients    Authority = "api-clients-ca"    // administrators and control-plane clients
	KubeletSigner Authority = "kubelet-signer-ca" // all that is asked for by certificate request
	Aggregator    Authority = "aggregator-ca"     // the API server towards extension servers
	Etcd          Authority = "etcd-ca"           // etcd's members and clients
	Ingress       Authority = "ingress-ca"        // *.apps
	Journal       Authority = "journal-ca"        // readers of machines' journals
	NodeAPI       Authority = "node-api-ca"       // masters' node API, and the installers that change nodes
)

// Names reports whether a certificate's issuer has the name of the authority's CA, before or after any rotation.
func (a Authority) Names(cert *x509.Certificate) bool {
	name, _, _ := strings.Cut(cert.Issuer.CommonName, "@")
	return name == string(a)
}

var authorities = []Authority{Root, APIServing, APIClients, KubeletSigner, Aggregator, Etcd, Ingress, Journal, NodeAPI}

const (
	// OneYear is the life of the certificates that machines renew.
	OneYear = 365 * 24 * time.Hour
	// TenYears is the life of those that nothing renews.
	TenYears = 10 * OneYear
)

// Keys are the secrets that a cluster keeps until they are rotated.
type Keys struct {
	Authorities map[Authority]Pair `json:"authorities"`
	// ServiceAccount is the PEM key that signs service-account tokens.
	ServiceAccount []byte `json:"serviceAccount"`
	// Encryption is the 32-byte key for Secrets at rest.
	Encryption []byte `json:"encryption"`

	// The fields below are empty until the first rotation.

	// Rotation numbers the last one that was begun. A later one has a higher number.
	Rotation int64 `json:"rotation,omitempty"`
	// Incoming is set during its first step, and Outgoing during its second.
	Incoming *Replacements `json:"incoming,omitempty"`
	Outgoing *Replacements `json:"outgoing,omitempty"`
	// CrossSigned has PEM certificates, the newest first, in which each of an authority's former CAs certifies its successor.
	// Servers send them along, so a client that read its CA before a rotation still trusts them.
	CrossSigned map[Authority][][]byte `json:"crossSigned,omitempty"`
	// EncryptionName is the name of Encryption. FormerEncryption has the keys before it, which only old snapshots need.
	EncryptionName   string          `json:"encryptionName,omitempty"`
	FormerEncryption []EncryptionKey `json:"formerEncryption,omitempty"`
}

// Generate makes every key of a new cluster.
func Generate(now time.Time) (Keys, error) {
	keys := Keys{Authorities: map[Authority]Pair{}, Encryption: make([]byte, 32)}
	_, _ = rand.Read(keys.Encryption) // documented never to fail
	if err := keys.AddMissingAuthorities(now); err != nil {
		return Keys{}, err
	}
	var err error
	_, keys.ServiceAccount, err = NewKey()
	return keys, err
}

// AddMissingAuthorities makes the CAs that the keys of an earlier release lack.
func (k Keys) AddMissingAuthorities(now time.Time) error {
	for _, name := range authorities {
		if _, ok := k.Authorities[name]; ok {
			continue
		}
		ca, err := selfSign(string(name), now)
		if err != nil {
			return err
		}
		k.Authorities[name] = ca
	}
	return nil
}

func selfSign(name string, now time.Time) (Pair, error) {
	key, keyPEM, err := NewKey()
	if err != nil {
		return Pair{}, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              now.Add(TenYears),
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	cert, err := encodeCertificate(template, template, key.Public(), key)
	return Pair{Cert: cert, Key: keyPEM}, err
}
