package api

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// After bootstrap, the installer changes a cluster through these Secrets of kube-system.
const (
	// PoolsSecret holds a JSON list of Pool under PoolsKey, unless the list is so large that it must be compressed.
	PoolsSecret = "machine-pools"
	PoolsKey    = "pools.json"
	// AccessSecret holds an Access under AccessKey. Nodes can read it.
	AccessSecret = "node-access"
	AccessKey    = "access.json"
)

const (
	// PoolLabel names a Node's pool. Machine manifests have the same label.
	PoolLabel = "machine.openshift.io/cluster-api-machine-role"
	// AccessAnnotation holds the Revision of the Access that a Node has taken.
	//
	// Deprecated: agents no longer set it.
	AccessAnnotation = "machine.openshift.io/access"
	// RevisionAnnotation holds the ID of the revision that a Node has.
	RevisionAnnotation = "machine.openshift.io/revision"
	// LeavingAnnotation marks a Node that the installer cordoned in order to remove it.
	LeavingAnnotation = "machine.openshift.io/leaving"
)

// Pool is what a cluster knows about one role.
type Pool struct {
	Name string `json:"name"`
	// Replicas is the number of machines that the cluster waits for.
	Replicas int `json:"replicas"`
	// Labels are for the pool's Nodes.
	Labels map[string]string `json:"labels,omitempty"`
	// Access is the Revision of the Access that the pool's Nodes must have taken, if it ever changed.
	Access string `json:"access,omitempty"`
	// TokenHash and Config are empty once the pool takes no more machines.
	TokenHash string          `json:"tokenHash,omitempty"`
	Config    json.RawMessage `json:"config,omitempty"`

	// The fields below stay empty in a cluster whose agents have no node API: those would drop them, and get another hash.

	// Taints are for the pool's Nodes.
	Taints []Taint `json:"taints,omitempty"`
	// Revision is the ID of the revision that the pool's nodes should have. Config holds its bytes, except for the masters.
	Revision string `json:"revision,omitempty"`
	// Serial numbers the change that published the pool. A worker takes Config by itself only if no later change has reached it.
	Serial int64 `json:"serial,omitempty"`
	// StandbyTokenHash is that of a second token which works during a rotation.
	StandbyTokenHash string `json:"standbyTokenHash,omitempty"`
	// Rotation numbers the last one that the cluster has begun. A directory that knows only an earlier one lacks its keys.
	Rotation int64 `json:"rotation,omitempty"`
}

// Taint is a taint of a pool's Nodes.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

// Spent returns the pool as one that takes no more machines.
func (p Pool) Spent() Pool {
	p.TokenHash, p.StandbyTokenHash, p.Config = "", "", nil
	return p
}

// Access is who may log in to nodes, and with what they pull images. Running nodes follow a change of it.
type Access struct {
	SSHKeys    []string `json:"sshKeys,omitempty"`
	PullSecret string   `json:"pullSecret,omitempty"`
}

// Revision tells one content from another.
func Revision[T Access | []Pool](value T) string {
	text, _ := json.Marshal(value) // both types were read from JSON or YAML
	return HashToken(string(text))[:16]
}

// HashToken gives the form in which config servers hold a role token.
func HashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}
