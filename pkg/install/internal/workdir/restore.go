package workdir

import (
	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/asset"
)

const restoreID = "restore"

// Restore is the record of a `restore cluster` that has begun to stop masters, and has not ended.
type Restore struct {
	// Number names it on the masters, and becomes etcd's revision.
	Number int64 `json:"number,omitempty"`
	// From is the user's name for the data, and Snapshot its digest.
	From     string `json:"from,omitempty"`
	Snapshot string `json:"snapshot,omitempty"`
	// Nodes are those that the cluster had before. The masters' addresses are a way in while the API is stopped.
	Nodes []revision.Peer `json:"nodes,omitempty"`
	// Loaded is set once the cluster has the data, and knows this directory as the current one. The rest is the work of `create cluster`.
	Loaded bool `json:"loaded,omitempty"`
}

// ReadRestore returns the zero Restore if none is under way.
func ReadRestore(store *asset.Store) (Restore, error) { return asset.Recall[Restore](store, restoreID) }

// SaveRestore saves the record at once.
func SaveRestore(store *asset.Store, r Restore) error { return asset.Remember(store, restoreID, r) }
