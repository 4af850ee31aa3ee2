package api

import "time"

// A machine that cannot join keeps saying why. The bootstrap machine has the last such report in FaultFile, and serves it at FaultPath of JournalPort.
const (
	FaultFile     = "/run/cluster-fault"
	FaultPath     = "/fault"
	FaultLifetime = 30 * time.Second
)

// ProgressPath is where the bootstrap machine's config server gives a Progress, against any role token.
const ProgressPath = "/progress"

// Progress is what the bootstrap machine knows before there is an API to say it in.
type Progress struct {
	// Lacking names the components of the release that have not arrived.
	Lacking []string `json:"lacking,omitempty"`
	// Masters is how many the cluster waits for, and Registered names those that have come.
	Masters    int      `json:"masters"`
	Registered []string `json:"registered,omitempty"`
	// Served counts the master configs given out. A balancer hides to whom.
	Served int `json:"served"`
	// Refusal is the last time that a machine was turned away, or turned the server away.
	Refusal string `json:"refusal,omitempty"`
	// ControlPlane is empty until every master has registered.
	ControlPlane []Condition `json:"controlPlane,omitempty"`
}

// Expected is a machine that a cluster waits for.
type Expected struct {
	Name, Pool string
	// Hint says where the machine is stuck, if that is known to be before its config is fetched.
	Hint string
}
