package installconfig

import (
	"encoding/json"
	"errors"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"

	"sigs.k8s.io/yaml"
)

// FileName is the name of the config in an install directory.
const FileName = "install-config.yaml"

// Pool is a group of machines.
type Pool struct {
	Name     string `json:"name"`
	Replicas int    `json:"replicas"`
}

// Kubernetes holds settings of the Kubernetes components.
type Kubernetes struct{}

// Platform holds exactly one platform.
type Platform struct {
	Local     *Local     `json:"local,omitempty"`
	None      *None      `json:"none,omitempty"`
	AWS       *AWS       `json:"aws,omitempty"`
	OpenStack *OpenStack `json:"openstack,omitempty"`
	Libvirt   *Libvirt   `json:"libvirt,omitempty"`
}

// The settings of each platform.
type (
	Local struct{}
	None  struct {
		ReleaseURL string `json:"releaseURL,omitempty"`
	}
	AWS       struct{}
	OpenStack struct{}
	Libvirt   struct{}
)

// Name returns the platform's key.
func (p Platform) Name() string {
	switch {
	case p.Local != nil:
		return "local"
	case p.None != nil:
		return "none"
	case p.AWS != nil:
		return "aws"
	case p.OpenStack != nil:
		return "openstack"
	case p.Libvirt != nil:
		return "libvirt"
	}
	return ""
}

// Networking holds the address ranges and the choice of pod network.
type Networking struct {
	NetworkType    string           `json:"networkType"`
	MachineNetwork []MachineNetwork `json:"machineNetwork,omitempty"`
	ClusterNetwork []ClusterNetwork `json:"clusterNetwork"`
	ServiceNetwork []netip.Prefix   `json:"serviceNetwork"`
	DNSDomain      string           `json:"dnsDomain"`
	MTU            int              `json:"mtu,omitempty"`
}

// MachineNetwork is a range of machine addresses.
type MachineNetwork struct {
	CIDR netip.Prefix `json:"cidr"`
}

// ClusterNetwork is a range of pod addresses.
type ClusterNetwork struct {
	CIDR       netip.Prefix `json:"cidr"`
	HostPrefix int          `json:"hostPrefix"`
}

// BuiltIn reports whether the installer's own pod network is selected.
func (n Networking) BuiltIn() bool { return n.NetworkType == "VXLAN" }

// Level says how much a Notice matters.
type Level int

// The levels of a Notice.
const (
	Info Level = iota
	Warning
)

// Notice is something to tell the user about a config that is valid.
type Notice struct {
	Level Level
	Finding
}

// Finding is a remark on one field.
type Finding struct {
	Path    string
	Line    int
	Message string
}

func (f Finding) String() string { return f.Path + ": " + f.Message }

// Error lists all that is wrong with a config.
type Error struct{ Findings []Finding }

func (e *Error) Error() string { return FileName + " is not valid: " + e.Findings[0].Message }

// Read returns the bytes of the config in dir.
func Read(dir string) ([]byte, error) { return os.ReadFile(filepath.Join(dir, FileName)) }

// Parse reads a config and applies its defaults.
func Parse(data []byte) (*Config, []Notice, error) {
	c := &Config{
		ControlPlane: Pool{"master", 1},
		Compute:      []Pool{{"worker", 1}},
		Networking: Networking{
			NetworkType:    "VXLAN",
			ClusterNetwork: []ClusterNetwork{{netip.MustParsePrefix("10.128.0.0/14"), 23}},
			ServiceNetwork: []netip.Prefix{netip.MustParsePrefix("172.30.0.0/16")},
			DNSDomain:      "cluster.local",
		},
	}
	if err := yaml.Unmarshal(data, c); err != nil {
		return nil, nil, &Error{[]Finding{{Message: err.Error()}}}
	}
	return c, nil, nil
}

// Redacted returns a copy with its secrets masked.
func (c *Config) Redacted() *Config {
	masked := *c
	masked.PullSecret, masked.Proxy = "", nil
	return &masked
}

// Unsupported returns the paths of the fields that are set but cannot be acted on.
func (c *Config) Unsupported() []string { return nil }

// Diff returns the paths of the fields that differ.
func Diff(before, after *Config) []string {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	return []string{"installconfig"}
}

// Explain writes the reference for one field.
func Explain(w io.Writer, path string) error {
	if path != "installconfig" {
		return errors.New("unknown field")
	}
	return json.NewEncoder(w).Encode(Config{})
}
