package workdir

import (
	"slices"

	"github.com/installer/installer/pkg/asset"
)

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
	// MadeWith has, for each machine that is still to be replaced, a hash of the settings that it was made with.
	MadeWith map[string]string `json:"madeWith,omitempty"`
	// Replacing names the machines that must go, whatever the directory says by now.
	Replacing []string `json:"replacing,omitempty"`
	// Masters names those that the change adds or removes, and Joining those of them that are still to get a vote.
	Masters []string `json:"masters,omitempty"`
	Joining []string `json:"joining,omitempty"`
	// Asked has the names that `replace machine` was given, until the cluster is healthy.
	Asked []string `json:"asked,omitempty"`
}

// Deleted forgets a machine, whose successor may have the same name.
func (l *LastChange) Deleted(name string) {
	delete(l.MadeWith, name)
	l.Replacing, l.Joining = Without(l.Replacing, name), Without(l.Joining, name)
}

// Finish forgets all that the change had to do.
func (l *LastChange) Finish() { *l = LastChange{ID: l.ID, NextID: l.NextID, Asked: l.Asked} }

// With adds names to a list that lacks them.
func With(list []string, names ...string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(list, names))))
}

// Without removes a name from a list.
func Without(list []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(other string) bool { return other == name })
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
