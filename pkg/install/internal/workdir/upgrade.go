package workdir

import (
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
)

const upgradeID = "upgrade"

// The commands that change a cluster's release.
const (
	UpgradeCommand  = "upgrade cluster"
	RollbackCommand = "rollback cluster"
)

// Upgrade is what the directory knows of the last change of its cluster's release.
type Upgrade struct {
	// Running is the command that has begun and not ended. Reached is then the last release that every node had.
	Running string      `json:"running,omitempty"`
	Reached api.Release `json:"reached,omitzero"`
	// Before is what a rollback returns to.
	Before *Earlier `json:"before,omitempty"`
	// Snapshot is the file that has etcd's data as it was under Before.
	Snapshot string `json:"snapshot,omitempty"`
	// MastersHad is set during a step that cannot be undone. While every master still has this revision, it has not happened.
	MastersHad string `json:"mastersHad,omitempty"`
}

// Earlier is a cluster as it was before an upgrade.
type Earlier struct {
	Release api.Release `json:"release"`

	// The fields below are set if the agent has changed, since no installer renders the files of another's agent.

	// Pools have their revisions, the masters' too unless the agents had no node API.
	Pools []api.Pool `json:"pools,omitempty"`
	// Config and Snippets, which is a hash, are what those were rendered from.
	Config   []byte `json:"config,omitempty"`
	Snippets string `json:"snippets,omitempty"`
	// Rights and Access are what agents with no node API need in the cluster.
	Rights []api.Manifest `json:"rights,omitempty"`
	Access []byte         `json:"access,omitempty"`
}

// ReadUpgrade returns the zero Upgrade for a cluster that has had none.
func ReadUpgrade(store *asset.Store) (Upgrade, error) { return asset.Recall[Upgrade](store, upgradeID) }

// SaveUpgrade saves the record at once.
func SaveUpgrade(store *asset.Store, u Upgrade) error { return asset.Remember(store, upgradeID, u) }
