package sweep

import (
	"errors"
	"maps"
	"slices"
	"strings"
)

const (
	clusterTagPrefix = "kubernetes.io/cluster/"
	bootstrapTag     = "openshift-install/bootstrap"
	// secondTag has the infra ID of what may not carry the cluster's own tag.
	secondTag = "openshift-install/cluster"
	// reclaimTag is on the volumes that the add-on makes, and has their PersistentVolumes' reclaim policy.
	reclaimTag = "openshift-install/reclaim-policy"
	owned      = "owned"
	shared     = "shared"
)

type tags map[string]string

// tagsOf reads any service's type of tag.
func tagsOf[Tag any](list []Tag, pair func(Tag) (key, value *string)) tags {
	t := tags{}
	for _, tag := range list {
		key, value := pair(tag)
		t[text(key)] = text(value)
	}
	return t
}

func (t tags) bootstrap() bool { return t[bootstrapTag] == "true" }

func (t tags) hasAll(wanted tags) bool {
	for key, value := range wanted {
		if got, ok := t[key]; !ok || got != value {
			return false
		}
	}
	return true
}

// owners returns the infra IDs of the clusters that claim a resource.
func (t tags) owners() []string {
	var infraIDs []string
	for key, value := range t {
		if infraID, ok := strings.CutPrefix(key, clusterTagPrefix); ok && value == owned {
			infraIDs = append(infraIDs, infraID)
		} else if key == secondTag {
			infraIDs = append(infraIDs, value)
		}
	}
	return infraIDs
}

// marks tell one cluster's resources from all others.
type marks struct {
	infraID string
	// A resource is the cluster's if it has all the tags of one of these.
	identifiers []tags
}

func newMarks(infraID string, identifiers []map[string]string) (marks, error) {
	m := marks{infraID: infraID}
	for _, identifier := range identifiers {
		if len(identifier) == 0 {
			return m, errors.New("an empty map in aws.identifier would match everything in the account: remove it from metadata.json")
		}
		m.identifiers = append(m.identifiers, identifier)
	}
	if len(m.identifiers) == 0 {
		m.identifiers = []tags{{m.clusterTag(): owned}}
	}
	m.identifiers = append(m.identifiers, tags{secondTag: infraID})
	return m, nil
}

func (m marks) clusterTag() string { return clusterTagPrefix + m.infraID }

func (m marks) match(t tags) bool {
	return t[m.clusterTag()] != shared && slices.ContainsFunc(m.identifiers, t.hasAll)
}

// otherOwner returns the other cluster to which a resource belongs, if there is one.
func (m marks) otherOwner(t tags) string {
	if owners := t.owners(); len(owners) > 0 && !m.match(t) && !slices.Contains(owners, m.infraID) {
		return slices.Min(owners)
	}
	return ""
}

func (m marks) keys() []string {
	var keys []string
	for _, identifier := range m.identifiers {
		keys = slices.AppendSeq(keys, maps.Keys(identifier))
	}
	return keys
}
