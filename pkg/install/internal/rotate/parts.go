// Package rotate says which credentials a cluster has in each step of a rotation, and keeps the directory's record of one.
package rotate

import (
	"fmt"
	"slices"
	"strings"
)

// Part is what --only can name.
type Part string

// The parts of a cluster's credentials.
const (
	CAs Part = "cas"
	// Kubeconfig is the one CA that signs kubeconfigs, since nothing else revokes one.
	Kubeconfig        Part = "kubeconfig"
	ServiceAccountKey Part = "service-account-key"
	EncryptionKey     Part = "encryption-key"
	PoolTokens        Part = "pool-tokens"
	KubeadminPassword Part = "kubeadmin-password"
)

// Parts is a set, in the order of All.
type Parts []Part

// All returns every part.
func All() Parts {
	return Parts{CAs, Kubeconfig, ServiceAccountKey, EncryptionKey, PoolTokens, KubeadminPassword}
}

// Parse reads the values of --only. None means all.
func Parse(names []string) (Parts, error) {
	for _, name := range names {
		if !All().Has(Part(name)) {
			return nil, fmt.Errorf("--only has %q; give some of %s", name, strings.Join(All().Names(), ", "))
		}
	}
	return slices.DeleteFunc(All(), func(p Part) bool {
		named := slices.Contains(names, string(p)) || p == Kubeconfig && slices.Contains(names, string(CAs))
		return len(names) > 0 && !named
	}), nil
}

// Has reports whether any of the parts is in the set.
func (p Parts) Has(parts ...Part) bool {
	return slices.ContainsFunc(parts, func(part Part) bool { return slices.Contains(p, part) })
}

// Names are the parts as --only takes them.
func (p Parts) Names() (names []string) {
	for _, part := range p {
		names = append(names, string(part))
	}
	return names
}

// Command is the one that rotates these parts.
func (p Parts) Command() string {
	if slices.Equal(p, All()) {
		return "rotate credentials"
	}
	return "rotate credentials --only " + strings.Join(p.Names(), ",")
}
