// Package owned marks what belongs to a cluster, finds it again and deletes it.
package owned

import (
	"slices"
	"strings"
)

const (
	// ClusterKey is the key of the tag that holds the infra ID.
	ClusterKey = "openshiftClusterID"
	// BootstrapTag is on what goes with the bootstrap machine.
	BootstrapTag = "openshiftRole=bootstrap"
	// TokenTag is on an image whose data is a Keystone token, to be revoked before the image goes.
	TokenTag = "openshiftContent=token"
	// AgentKey is the key of the service machine's tag that holds the start of its agent's digest.
	AgentKey = "openshiftAgent"
	// SignerKey is the key of its tag that holds the start of a hash of the CA that signed its certificate.
	SignerKey = "openshiftSigner"
	// SourceKey is the key of an uploaded image's tag that holds a hash of clusterOSImage.
	SourceKey = "openshiftSource"

	labelStart, labelEnd = "[openshift-install ", "]"
)

// Mark is a list of tags, each of the form key=value.
type Mark []string

// MarkOf returns a cluster's mark, with further tags.
func MarkOf(infraID string, more ...string) Mark {
	return append(Mark{ClusterKey + "=" + infraID}, more...)
}

// Label is the mark as the end of a description or, where there is none, of a name. Neutron takes tags only
// in a second request, which a killed installer never sends, and volumes and server groups take none.
func (m Mark) Label() string { return labelStart + strings.Join(m, " ") + labelEnd }

func parseLabel(text string) Mark {
	_, rest, _ := strings.Cut(text, labelStart)
	if tags, closed := strings.CutSuffix(rest, labelEnd); closed {
		return strings.Fields(tags)
	}
	return nil
}

// Has reports whether m has all the tags of a mark that is not empty.
func (m Mark) Has(tags ...string) bool {
	return len(tags) > 0 && !slices.ContainsFunc(tags, func(tag string) bool { return !slices.Contains(m, tag) })
}

// InfraID is empty in a mark that is no cluster's.
func (m Mark) InfraID() string {
	for _, tag := range m {
		if infraID, ok := strings.CutPrefix(tag, ClusterKey+"="); ok {
			return infraID
		}
	}
	return ""
}
