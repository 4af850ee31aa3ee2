// Package addon reads the add-ons' folders in data/addons. docs/contributing.md describes one.
package addon

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"

	"github.com/installer/installer/data"
)

// Addon is an addon.yaml.
type Addon struct {
	// Name is that of the folder.
	Name string `json:"-"`
	// Replaces names the add-on whose place this one takes on its platforms. A config names only that one.
	Replaces string `json:"replaces"`
	// Platforms is empty for an add-on that works on all.
	Platforms []string `json:"platforms"`
	// DefaultOn lists where a config without `addons` gets it. Old directories rely on that, so only a new platform may be added.
	DefaultOn []string `json:"defaultOn"`
	// SuggestedOn lists where the wizard writes it.
	SuggestedOn []string `json:"suggestedOn"`
	// NeedsAddresses has the agents give addresses to Services of type LoadBalancer.
	NeedsAddresses bool         `json:"needsAddresses"`
	Certificate    *Certificate `json:"certificate"`
	CSI            *CSI         `json:"csi"`
	Probe          Probe        `json:"probe"`
}

// Listed is the add-on's name in a config, and that of its ClusterOperator.
func (a Addon) Listed() string { return cmp.Or(a.Replaces, a.Name) }

// CSI is a driver whose volumes the masters' agents attach. Its own probe is part of the add-on's.
type CSI struct {
	Driver string `json:"driver"`
	// Socket is where the driver's controller listens on every master.
	Socket string `json:"socket"`
	// ReclaimParameters are those of the ControllerModifyVolume call that records a reclaim policy, {policy}, on a volume.
	ReclaimParameters map[string]string `json:"reclaimParameters"`
}

// Certificate is one that the masters keep in a Secret, for a pod to serve with.
type Certificate struct {
	Namespace string `json:"namespace"`
	Secret    string `json:"secret"`
	Signer    string `json:"signer"`
	// OwnSigner is set for an authority that masters get, and the kubeconfig trusts, only for this add-on.
	OwnSigner bool `json:"ownSigner"`
	// Hosts may hold {domain}.
	Hosts []string `json:"hosts"`
}

// HostsIn returns the certificate's names in a cluster's domain.
func (c Certificate) HostsIn(domain string) (hosts []string) {
	for _, host := range c.Hosts {
		hosts = append(hosts, strings.ReplaceAll(host, "{domain}", domain))
	}
	return hosts
}

// Probe is what the ClusterOperator reports. Each part that is set must pass.
type Probe struct {
	// List must find at least one object.
	List *Resource `json:"list"`
	// Pods must answer over HTTP, and Nodes likewise at every Ready node's own address.
	Pods  *Target `json:"pods"`
	Nodes *Target `json:"nodes"`
	// ReadyPods must pass kubelet's probes.
	ReadyPods []Target `json:"readyPods"`
	// Forwarded must answer over HTTP at a pod's own loopback address.
	Forwarded []Target `json:"forwarded"`
	// HostPort must show the add-on's certificate on each Ready node that has one of the pods.
	HostPort *Target `json:"hostPort"`
}

// Resource is one of the API.
type Resource struct {
	Group    string `json:"group"`
	Version  string `json:"version"`
	Resource string `json:"resource"`
}

// Target is a port of some pods or nodes.
type Target struct {
	Namespace string `json:"namespace"`
	Selector  string `json:"selector"`
	Port      uint16 `json:"port"`
	Path      string `json:"path"`
}

// All returns the add-ons by name. Callers share them, and must not change them.
var All = sync.OnceValue(func() (all []Addon) {
	folders, _ := fs.ReadDir(data.FS, "addons") // it is embedded
	for _, folder := range folders {
		a := Addon{Name: folder.Name()}
		if err := yaml.UnmarshalStrict(a.file("addon.yaml"), &a); err != nil {
			panic(fmt.Sprintf("the embedded add-on %s is invalid: %v", a.Name, err))
		}
		all = append(all, a)
	}
	return all
})

func (a Addon) file(name string) []byte {
	text, _ := data.FS.ReadFile("addons/" + a.Name + "/" + name) // each is optional
	return text
}

// Template returns that of the add-on's manifests, or nil.
func (a Addon) Template() []byte { return a.file("manifests.yaml") }

// Components returns a list of pins as in the lock file, or nil.
func (a Addon) Components() []byte { return a.file("components.yaml") }

// Rights returns the cloud's policy document for what the add-on does on the masters, or nil.
func (a Addon) Rights(infraID string) []byte {
	return bytes.ReplaceAll(a.file("rights.json"), []byte("{infraID}"), []byte(infraID))
}

// On returns the folders that a config's add-ons stand for on a platform.
func On(platform string, listed []string) []string {
	folders := slices.Clone(listed)
	for _, a := range All() {
		if i := slices.Index(listed, a.Replaces); i >= 0 && a.Replaces != "" && slices.Contains(a.Platforms, platform) {
			folders[i] = a.Name
		}
	}
	return folders
}

// Names lists the add-ons that pass a test. It is never nil.
func Names(test func(Addon) bool) []string {
	names := []string{}
	for _, a := range All() {
		if test(a) {
			names = append(names, a.Name)
		}
	}
	return names
}

// Among returns the add-ons of these names.
func Among(names []string) []Addon {
	return slices.DeleteFunc(slices.Clone(All()), func(a Addon) bool { return !slices.Contains(names, a.Name) })
}

// Signers names the authorities that serve only these add-ons.
func Signers[Authority ~string](names []string) (signers []Authority) {
	for _, a := range Among(names) {
		if a.Certificate != nil && a.Certificate.OwnSigner {
			signers = append(signers, Authority(a.Certificate.Signer))
		}
	}
	return signers
}
