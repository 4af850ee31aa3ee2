package api

import "net/netip"

// Where Ignition puts things on a machine, and the agent finds them.
const (
	BinDir     = "/opt/cluster/bin"
	CNIDir     = "/opt/cni/bin"
	ReleaseDir = "/opt/cluster/release"
	ConfigDir  = "/etc/cluster"
	PKIDir     = ConfigDir + "/pki"

	AgentConfigFile     = ConfigDir + "/agent.json"
	BootstrapConfigFile = ConfigDir + "/bootstrap.json"
	GatewayConfigFile   = ConfigDir + "/gateway.json"
	// StagedReleaseFile is on a bootstrap machine whose platform has uploaded the release.
	StagedReleaseFile = ConfigDir + "/staged-release.json"
	// ConfigServerPairFile holds the certificate and key of the config server.
	ConfigServerPairFile = PKIDir + "/config-server.pem"
	// BootstrapAddressFile is added to a master's config by the machine that serves it.
	BootstrapAddressFile = ConfigDir + "/bootstrap-address"
	// SSHKeysFile lists the keys of the user core that came from the install-config.
	SSHKeysFile = ConfigDir + "/ssh-keys"
	// AttributesFile has what the installer knew of a server when it made it, in the form of Afterburn's attributes.
	AttributesFile = ConfigDir + "/attributes"
	// PullSecretFile is where kubelet looks for registry credentials.
	PullSecretFile = "/var/lib/kubelet/config.json"
)

// AgentConfig tells cluster-agent about its machine's cluster.
type AgentConfig struct {
	Pool string `json:"pool"`
	// Token is the pool's role token. The bootstrap machine has none.
	Token string `json:"token,omitempty"`
	// Domain is <name>.<baseDomain>.
	Domain  string  `json:"domain"`
	Network Network `json:"network"`
	Release Release `json:"release"`
	// ReleaseURL is the folder from which this machine fetches the release.
	ReleaseURL string   `json:"releaseURL,omitempty"`
	Instance   Instance `json:"instance,omitzero"`
	// ExtraSANs are the user's further names and addresses of the API.
	ExtraSANs []string `json:"extraSANs,omitempty"`
	Addons    []string `json:"addons,omitempty"`
	Mirrors   []Mirror `json:"mirrors,omitempty"`
	// MasterTaint is the key of the masters' taint. Only they have it.
	MasterTaint string `json:"masterTaint,omitempty"`
	// ServiceAddresses are for Services of type LoadBalancer.
	ServiceAddresses AddressRange `json:"serviceAddresses,omitzero"`
	// Reserve has the agent keep memory and CPU back from pods.
	Reserve bool `json:"reserve,omitempty"`
	// Passthrough is the site's.
	Passthrough bool `json:"passthrough,omitempty"`
}

// Mirror says where else the images of a registry or repository can be had.
type Mirror struct {
	Source  string   `json:"source"`
	Mirrors []string `json:"mirrors"`
}

// StagedRelease says where a platform has put the release. The URLs and the header may be secrets.
type StagedRelease struct {
	AgentURL  string `json:"agentURL"`
	BundleURL string `json:"bundleURL"`
	// Header, if it has a name, is sent with every request.
	Header Header `json:"header,omitzero"`
	// CA has the PEM certificates of a server that the operating system does not trust.
	CA []byte `json:"ca,omitempty"`
}

// Header is an HTTP header.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// OwnAPI is a master's own API server.
const OwnAPI = "https://127.0.0.1:6443"

// BalancedAPI is where a node reaches the API, through its own balancer over the masters.
const BalancedAPI = "https://127.0.0.1:22626"

// InternalName is the name by which machines reach the API and the config server.
func (c AgentConfig) InternalName() string { return "api-int." + c.Domain }

// BalancedName has, behind passthrough balancers, the addresses of those whose backend this machine is.
func (c AgentConfig) BalancedName() string {
	role := c.Pool
	if role != BootstrapPool && role != MasterPool {
		role = "worker"
	}
	return role + ".balancers." + c.Domain
}

// APINames are all the DNS names of the API, and any addresses that the user added.
func (c AgentConfig) APINames() []string {
	return append([]string{
		"api." + c.Domain, c.InternalName(), "localhost",
		"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc." + c.Network.DNSDomain,
	}, c.ExtraSANs...)
}

// Network describes a cluster's address ranges.
type Network struct {
	Machines  []netip.Prefix `json:"machines"`
	Pods      netip.Prefix   `json:"pods"`
	Services  netip.Prefix   `json:"services"`
	DNSDomain string         `json:"dnsDomain"`
	// BuiltIn is false when the user brings the pod network.
	BuiltIn bool `json:"builtIn"`
	// MTU is that of pods; zero derives it from the machine's interface.
	MTU int `json:"mtu,omitempty"`
}

// APIService is the address of the kubernetes Service.
func (n Network) APIService() netip.Addr { return Host(n.Services, 1) }

// DNSService is the address of the cluster's DNS Service.
func (n Network) DNSService() netip.Addr { return Host(n.Services, 10) }

// Host returns the nth address of a network.
func Host(network netip.Prefix, n int) netip.Addr {
	addr := network.Addr()
	for range n {
		addr = addr.Next()
	}
	return addr
}

// BootstrapConfig is the work of the bootstrap machine.
type BootstrapConfig struct {
	Pools []Pool `json:"pools"`
	// Manifests is empty for a restore, in which the masters get their data from the installer.
	Manifests []Manifest `json:"manifests"`
}
