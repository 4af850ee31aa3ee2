package workdir

import "github.com/installer/installer/pkg/asset"

const lastChangeID = "last-change"

// LastChange is what the directory knows of the last change that it made to its cluster.
type LastChange struct {
	// ID is the one that the cluster had on record then. NextID is about to take its
	// place there, so after a kill the cluster may have either.
	ID     string `json:"id,omitempty"`
	NextID string `json:"nextID,omitempty"`
	// Unfinished is set from when the directory takes new edits until the cluster has them.
	Unfinished bool `json:"unfinished,omitempty"`
	// Leaving names the machines, and the groups, that an unfinished change is to delete or shrink.
	Leaving []string `json:"leaving,omitempty"`
	// MadeWith has, for each worker that is still to be replaced, a hash of the settings that it was made with.
	MadeWith map[string]string `json:"madeWith,omitempty"`
}

// ReadLastChange returns the zero LastChange for a directory that has made none.
func ReadLastChange(store *asset.Store) (LastChange, error) {
	return asset.Recall[LastChange](store, lastChangeID)
}

// UpdateLastChange edits the record, and saves it at once.
func UpdateLastChange(store *asset.Store, edit func(*LastChange)) error {
	last, err := ReadLastChange(store)
	if err != nil {
		return err
	}
	edit(&last)
	return asset.Remember(store, lastChangeID, last)
}
