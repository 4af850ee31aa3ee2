package revision

import (
	"net/netip"
	"time"

	"github.com/installer/installer/pkg/pki"
)

// The paths of the node API. Each needs a client certificate from pki.NodeAPI, and each request may be repeated.
const (
	// PeersPath gives a master's list of Peer.
	PeersPath = "/v1/peers"
	// StatePath gives a State.
	StatePath = "/v1/state"
	// PlanPath takes a Revision and gives a Change.
	PlanPath = "/v1/plan"
	// StagePath takes a Revision and gives a Staged.
	StagePath = "/v1/stage"
	// RevisionsPath, followed by an ID, gives a Revision that the node has.
	RevisionsPath = "/v1/revisions/"
	// ComponentsPath, followed by a SHA-256, takes a component of the staged revision, or gives one of the current revision.
	ComponentsPath = "/v1/components/"
	// ApplyPath takes an Order and gives an Attempt. With "/<number>" it waits a while for that Attempt to end.
	ApplyPath = "/v1/apply"
	// SnapshotPath gives a snapshot of a master's etcd, which ends in its own SHA-256. With "/<name>" it gives one of State.Snapshots.
	// A POST has the master keep a new one, as being from before an upgrade.
	SnapshotPath = "/v1/snapshot"
	// RestorePath is followed by a restore's number, a slash and a RestoreStep.
	RestorePath = "/v1/restore/"
	// RebootPath, followed by State.Boot, ends that boot of the node. In any later boot it does nothing.
	RebootPath = "/v1/reboot/"
)

// RestoreStep is what a node does for a restore. Every master takes one step before any takes the next.
type RestoreStep string

const (
	// Prepare takes a snapshot, and makes new data for etcd from it. The query has its size, and a list of Peer: the masters that take part, and the workers.
	Prepare RestoreStep = "prepare"
	// Stop stops the control plane.
	Stop RestoreStep = "stop"
	// Start starts it with the new data. A worker takes only this step, while the masters are stopped.
	Start RestoreStep = "start"
	// End deletes the replaced data.
	End RestoreStep = "end"
)

// MasterName is the server name for which a master shows its own certificate. Workers have none with this name.
const MasterName = "master.node-api"

// MasterLeaf is the certificate with which one master serves the node API. pki.NodeAPI signs it.
func MasterLeaf(name string, address netip.Addr, lifetime time.Duration) pki.Leaf {
	return pki.Leaf{Name: name, Hosts: []string{MasterName, address.String()}, Lifetime: lifetime}
}

// Staged is a node's answer to a revision that it has stored.
type Staged struct {
	// Missing names the components that the node could not fetch.
	Missing []string `json:"missing,omitempty"`
}

// Order asks a node to apply a staged revision.
type Order struct {
	ID string `json:"id"`
	// Serial numbers the change that the order is a part of.
	Serial int64 `json:"serial"`
}

// Attempt is one try of a node at an Order.
type Attempt struct {
	Order
	Number int64 `json:"number"`
	Done   bool  `json:"done,omitempty"`
	// Failure says what failed, and what the node did about it.
	Failure string `json:"failure,omitempty"`
	// Interrupted means that the node went back only because it lost power or restarted.
	Interrupted bool `json:"interrupted,omitempty"`
}

// Adoption gives the node API to a node whose agent has none.
type Adoption struct {
	Revision Revision `json:"revision"`
	// CA is the certificate of pki.NodeAPI.
	CA []byte `json:"ca"`
	// ServingPair is a master's certificate and key.
	ServingPair []byte `json:"servingPair,omitempty"`
}
