package pki

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Replacements are the keys that a rotation brings in or takes out. Those that it leaves alone are missing.
type Replacements struct {
	Authorities    map[Authority]Pair `json:"authorities,omitempty"`
	ServiceAccount []byte             `json:"serviceAccount,omitempty"`
	Encryption     EncryptionKey      `json:"encryption,omitzero"`
}

// EncryptionKey is a key for Secrets at rest. etcd stores its name with each Secret.
type EncryptionKey struct {
	Name   string `json:"name"`
	Secret []byte `json:"secret"`
}

// firstEncryptionName is that of the key with which a cluster is installed.
const firstEncryptionName = "key1"

// crossSigned are the CAs whose servers have clients that no revision reaches, such as pods and browsers.
var crossSigned = []Authority{APIServing, KubeletSigner, Ingress}

// mostCrossSigned is the number of rotations that such a client can miss. Each makes the handshake longer.
const mostCrossSigned = 5

// NewReplacements makes a successor for every key. Their names end in the number of the rotation.
func NewReplacements(rotation int64, now time.Time) (r Replacements, err error) {
	r = Replacements{Authorities: map[Authority]Pair{}, Encryption: EncryptionKey{fmt.Sprint("key", rotation), make([]byte, 32)}}
	_, _ = rand.Read(r.Encryption.Secret) // documented never to fail
	for _, name := range authorities {
		if r.Authorities[name], err = selfSign(fmt.Sprintf("%s@%d", name, rotation), now); err != nil {
			return r, err
		}
	}
	_, r.ServiceAccount, err = NewKey()
	return r, err
}

// TrustBoth is the first step of a rotation: the new keys are accepted, and the old ones still sign.
// Like the other steps, it changes nothing in keys that have had it.
func (k Keys) TrustBoth(rotation int64, next Replacements) Keys {
	if k.Rotation != rotation {
		k.Rotation, k.Incoming = rotation, &next
	}
	return k
}

// IssueFromNew is the second step: the new keys sign, and the old ones are still accepted.
func (k Keys) IssueFromNew() (Keys, error) {
	if k.Incoming == nil {
		return k, nil
	}
	next, old := *k.Incoming, Replacements{Authorities: map[Authority]Pair{}}
	chains := map[Authority][][]byte{}
	maps.Copy(chains, k.CrossSigned)
	k.Authorities = maps.Clone(k.Authorities)
	for name, ca := range next.Authorities {
		old.Authorities[name], k.Authorities[name] = k.Authorities[name], ca
		if !slices.Contains(crossSigned, name) {
			continue
		}
		cert, err := old.Authorities[name].crossSign(ca)
		if err != nil {
			return k, err
		}
		chain := append([][]byte{cert}, chains[name]...)
		chains[name] = chain[:min(len(chain), mostCrossSigned)]
	}
	if next.ServiceAccount != nil {
		old.ServiceAccount, k.ServiceAccount = k.ServiceAccount, next.ServiceAccount
	}
	if next.Encryption.Name != "" {
		k.FormerEncryption = append([]EncryptionKey{k.EncryptionKeys()[0]}, k.FormerEncryption...)
		k.EncryptionName, k.Encryption = next.Encryption.Name, next.Encryption.Secret
	}
	k.Incoming, k.Outgoing, k.CrossSigned = nil, &old, chains
	return k, nil
}

// DropOld is the third step.
func (k Keys) DropOld() Keys {
	k.Outgoing = nil
	return k
}

// crossSign has the CA p certify its successor.
func (p Pair) crossSign(successor Pair) ([]byte, error) {
	old, err := tls.X509KeyPair(p.Cert, p.Key)
	if err != nil {
		return nil, err
	}
	next, err := tls.X509KeyPair(successor.Cert, successor.Key)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		RawSubject: next.Leaf.RawSubject, SubjectKeyId: next.Leaf.SubjectKeyId, NotBefore: next.Leaf.NotBefore, NotAfter: next.Leaf.NotAfter,
		KeyUsage: next.Leaf.KeyUsage, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}, IsCA: true, BasicConstraintsValid: true,
	}
	return encodeCertificate(template, old.Leaf, next.Leaf.PublicKey, old.PrivateKey)
}

// Standby returns the keys that are accepted and do not sign. There are none outside a rotation.
func (k Keys) Standby() Replacements {
	switch {
	case k.Incoming != nil:
		return *k.Incoming
	case k.Outgoing != nil:
		return *k.Outgoing
	}
	return Replacements{}
}

// Trusted returns the PEM certificates that count as the authority's. The older comes first,
// so the second step of a rotation changes no such file, and restarts nothing for it.
func (k Keys) Trusted(name Authority) []byte {
	if k.Outgoing != nil {
		return slices.Concat(k.Outgoing.Authorities[name].Cert, k.Authorities[name].Cert)
	}
	return slices.Concat(k.Authorities[name].Cert, k.Standby().Authorities[name].Cert)
}

// EncryptionKeys returns the key that encrypts Secrets, and then those that only decrypt.
func (k Keys) EncryptionKeys() []EncryptionKey {
	keys := []EncryptionKey{{firstEncryptionName, k.Encryption}}
	if k.EncryptionName != "" {
		keys[0].Name = k.EncryptionName
	}
	if next := k.Standby().Encryption; next.Name != "" {
		keys = append(keys, next)
	}
	return append(keys, k.FormerEncryption...)
}
