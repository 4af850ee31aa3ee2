// Package api holds the types that the installer and cluster-agent share.
package api

import (
	"encoding/json"
	"net/netip"
)

// The ports of a cluster's machines.
const (
	APIPort               = 6443
	ConfigPort            = 22623
	EtcdPort              = 2379
	EtcdPeerPort          = 2380
	ControllerManagerPort = 10257
	SchedulerPort         = 10259
	KubeletPort           = 10250
	ProxyHealthPort       = 10256
	VXLANPort             = 4789
	JournalPort           = 19531
	EtcdMetricsPort       = 9979
	PolicyHealthPort      = 9256
	AgentHealthPort       = 9257
	AgentMetricsPort      = 9258
	// These are on the loopback address only.
	MirrorPort       = 22625
	BalancedAPIPort  = 22626
	BalancedEtcdPort = 22627
	NodeExporterPort = 22628
)

// The first add-ons. data/addons has all.
const (
	IngressAddon = "ingress"
	MetricsAddon = "metrics"
)

// MonitoringAddon has settings, and the agents export their metrics only for it.
const MonitoringAddon = "monitoring"

// BackupConfigMap, in kube-system, has the time of the last `create backup` under BackupKey, as in RFC 3339.
const (
	BackupConfigMap = "last-backup"
	BackupKey       = "created"
)

// The pools that are not compute pools.
const (
	BootstrapPool = "bootstrap"
	MasterPool    = "master"
)

// Site is what a platform decides before anything is rendered.
type Site struct {
	MachineNetwork []netip.Prefix `json:"machineNetwork"`
	// APIAddress is dialled in place of the API's name where no DNS serves that name.
	APIAddress netip.Addr `json:"apiAddress,omitzero"`
	// ReleaseURL is the folder that hosts the release. Without one, bootstrap.ign carries it.
	ReleaseURL string `json:"releaseURL,omitempty"`
	// StagesRelease means that the platform uploads the release for the bootstrap machine, in place of both.
	StagesRelease bool `json:"stagesRelease,omitempty"`
	// FixedDisks means that Ignition cannot partition or format there.
	FixedDisks bool `json:"fixedDisks,omitempty"`
	// FixedKernel means that it cannot set kernel arguments, unless the user gives another OS image.
	FixedKernel bool `json:"fixedKernel,omitempty"`
	// Passthrough means that a balancer hands its backends packets that keep its own address. See AgentConfig.BalancedName.
	Passthrough bool `json:"passthrough,omitempty"`
	// Instance is set where the operating system learns from a cloud what its machine is.
	Instance Instance `json:"instance,omitzero"`
	// Choices are the platform's own, such as default zones, in a type of its own.
	Choices json.RawMessage `json:"choices,omitempty"`
}

// Instance describes a Node in terms of Afterburn's attributes, written without their
// prefix, as in "aws:///${AWS_AVAILABILITY_ZONE}/${AWS_INSTANCE_ID}". Any field may be empty.
// "${NAME[n]}" is part n, from 0, of a value that is split at its dots and slashes.
type Instance struct {
	ProviderID string `json:"providerID,omitempty"`
	Region     string `json:"region,omitempty"`
	Zone       string `json:"zone,omitempty"`
	Type       string `json:"type,omitempty"`
}

// Machine is a master or a worker that a platform provisions.
type Machine struct {
	Name string `json:"name"`
	Pool string `json:"pool"`
	// Set is the name of the machine's MachineSet, if it has one.
	Set string `json:"set,omitempty"`
	// Spec is the manifest's providerSpec.value.
	Spec json.RawMessage `json:"spec,omitempty"`
}

// MachineSet is a group of workers that are alike.
type MachineSet struct {
	Name     string `json:"name"`
	Pool     string `json:"pool"`
	Replicas int    `json:"replicas"`
	// Spec is the manifest's providerSpec.value.
	Spec json.RawMessage `json:"spec,omitempty"`
}

// WorkFolder, in the install directory, holds what a platform needs only while it provisions.
const WorkFolder = ".openshift_install_work"

// File is a small file of the install directory.
type File struct {
	// Path is relative to the directory and uses slashes.
	Path string `json:"path"`
	Data []byte `json:"data"`
}

// Manifest is one object for the cluster.
type Manifest struct {
	// Source is the path of the file that the object came from.
	Source string          `json:"source"`
	Object json.RawMessage `json:"object"`
}

// Condition is one named step towards a working cluster.
// Progress, timeouts and status all speak in these.
type Condition struct {
	Name string `json:"name"`
	Met  bool   `json:"met"`
	// Detail says what was seen last, or what is missing.
	Detail string `json:"detail,omitempty"`
}
