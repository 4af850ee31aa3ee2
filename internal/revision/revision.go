// Package revision is the protocol between the installer and the agents: what a pool's
// nodes should be, and the messages of the node API that make them so.
package revision

import (
	"crypto/sha256"
	"encoding/hex"
	"net/netip"
	"time"
)

// Protocol is the version of the node API. An installer speaks every earlier one.
const Protocol = 1

const (
	// StateDir is where a node keeps its revisions.
	StateDir = "/var/lib/cluster-agent"
	// FirstFile has the revision that a machine first booted with. The config server adds it to that config.
	FirstFile = StateDir + "/first.ign"
)

// RebootAnnotation is on a Node while its State has RebootNeeded.
const RebootAnnotation = "machine.openshift.io/reboot-needed"

// Revision is a pool's Ignition config as it was rendered. It holds every file and unit
// of a node, and the digests of the release's components.
type Revision []byte

// ID is a hash of the bytes, so an agent that does not know all of their fields gets the same one.
func (r Revision) ID() string {
	sum := sha256.Sum256(r)
	return hex.EncodeToString(sum[:6])
}

// Peer is a node that the node API can reach.
type Peer struct {
	Name    string     `json:"name"`
	Address netip.Addr `json:"address"`
	Master  bool       `json:"master,omitempty"`
}

// State is what a node says of itself.
type State struct {
	Protocol int    `json:"protocol"`
	Pool     string `json:"pool"`
	// Revision is the ID of the last revision that passed the node's probes.
	Revision string `json:"revision"`
	// Applying is the ID of a revision that the node is applying now.
	Applying string `json:"applying,omitempty"`
	// Failure says why the node went back from the last revision that it tried.
	Failure string `json:"failure,omitempty"`
	// Faults are the node's own probes that fail now.
	Faults []string `json:"faults,omitempty"`
	// EtcdHealthy is set on a master whose etcd member is part of a quorum.
	EtcdHealthy bool `json:"etcdHealthy,omitempty"`
	// Adopted is the ID of the revision that a node had before it got the node API. It can be ordered without being staged.
	Adopted string `json:"adopted,omitempty"`
	// Boot differs after each boot of the node.
	Boot string `json:"boot,omitempty"`
	// RebootNeeded is set while the operating system has an update that the next boot applies.
	RebootNeeded bool `json:"rebootNeeded,omitempty"`
	// DiskFree is the room, in bytes, where components are stored.
	DiskFree int64 `json:"diskFree"`
	// Snapshots are those that a master keeps, the newest first.
	Snapshots []Snapshot `json:"snapshots,omitempty"`
	// DataLost is set on a master that waits, as etcd's data is gone.
	DataLost bool `json:"dataLost,omitempty"`
	// Restore is the number of the restore that made a master's etcd data.
	Restore int64 `json:"restore,omitempty"`
}

// Snapshot is one that a master has taken of its etcd member. Its name begins with the master's.
type Snapshot struct {
	Name  string    `json:"name"`
	Taken time.Time `json:"taken"`
}

// Change is what a revision would do to a node.
type Change struct {
	// Files are the paths that are written or removed.
	Files []string `json:"files,omitempty"`
	// Components names those that come, go or change.
	Components []string `json:"components,omitempty"`
	// Restarts are the units that are started, restarted or stopped, such as "kubelet.service".
	Restarts []string `json:"restarts,omitempty"`
	// Drain, if set, says why the node's pods must leave first.
	Drain string `json:"drain,omitempty"`
	// NewMachine names the fields that cannot be applied in place, such as "kernelArguments".
	NewMachine []string `json:"newMachine,omitempty"`
	// Download is the size, in bytes, of the components that the node lacks.
	Download int64 `json:"download,omitempty"`
}
