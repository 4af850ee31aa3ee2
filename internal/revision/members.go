package revision

import (
	"net/netip"
	"time"
)

// The paths of the node API through which masters come and go.
const (
	// MembersPath gives the list of Member that a quorum agrees on. With "/<ID>" it removes one.
	MembersPath = "/v1/members"
	// InvitationPath takes an Invitation, in place of the last one.
	InvitationPath = "/v1/invitation"
	// LeavePath has a master stop all but its etcd member, which hands over its leadership.
	LeavePath = "/v1/leave"
)

const (
	// HadDataFile is on a master whose etcd has had data. It never starts etcd without any.
	HadDataFile = StateDir + "/etcd-had-data"
	// InvitedFile holds a new master's token until it has joined.
	InvitedFile = StateDir + "/invitation"
	// RemovedFile is on a master that has found that it is no member any more.
	RemovedFile = StateDir + "/removed"
)

// Member is a member of etcd.
type Member struct {
	ID string `json:"id"`
	// Name is empty until the member has started.
	Name    string     `json:"name,omitempty"`
	Address netip.Addr `json:"address"`
	Learner bool       `json:"learner,omitempty"`
}

// Peer says how the node API reaches the member's master.
func (m Member) Peer() Peer { return Peer{Name: m.Name, Address: m.Address, Master: true} }

// Invitation lets one machine fetch the masters' config once, and join etcd. The zero value lets none.
type Invitation struct {
	TokenHash string        `json:"tokenHash,omitempty"`
	Lifetime  time.Duration `json:"lifetime,omitempty"`
}
