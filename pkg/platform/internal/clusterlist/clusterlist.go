// Package clusterlist makes the answer of platform.Finder's Clusters from the resources that a platform finds.
package clusterlist

import (
	"maps"
	"slices"
	"time"

	"github.com/installer/installer/pkg/platform"
)

// Oldest has, for each infra ID, the time of its oldest resource. That is zero where no resource records one.
type Oldest map[string]time.Time

// Add takes in a resource. One with no infra ID belongs to no cluster.
func (o Oldest) Add(infraID string, created time.Time) {
	if known := o[infraID]; infraID != "" && (known.IsZero() || !created.IsZero() && created.Before(known)) {
		o[infraID] = created
	}
}

// Found lists the clusters by infra ID.
func (o Oldest) Found() (found []platform.Found) {
	for _, infraID := range slices.Sorted(maps.Keys(o)) {
		found = append(found, platform.Found{InfraID: infraID, Created: o[infraID]})
	}
	return found
}
