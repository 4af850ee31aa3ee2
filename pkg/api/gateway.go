package api

import "net/netip"

const (
	// ReleasePort is where a gateway hosts the release.
	ReleasePort = 22624
	// NodesRecord is a name in the cluster's domain; see GatewayConfig.FollowDNS.
	NodesRecord = "nodes"
	// GatewayUser is who a gateway is to the API. It may list and watch Nodes and SSHKeysConfigMap, and nothing else.
	GatewayUser = "cluster-agent:gateway"
	// GatewayPairFile holds GatewayUser's certificate and key.
	GatewayPairFile = PKIDir + "/gateway.pem"
	// SSHKeysConfigMap, in kube-system, has the install-config's public keys under SSHKeysKey.
	SSHKeysConfigMap = "ssh-keys"
	SSHKeysKey       = "authorized_keys"
)

// GatewayConfig describes a cluster to the DNS server and balancer in front of it.
type GatewayConfig struct {
	Domain  string     `json:"domain"`
	Address netip.Addr `json:"address"`
	// Resolvers answer for names outside Domain.
	Resolvers []netip.Addr `json:"resolvers"`
	// ResolvConf, if set, is a file that names more of them.
	ResolvConf string           `json:"resolvConf,omitempty"`
	Machines   []GatewayMachine `json:"machines"`
	// FollowNodes, if set, adds the Nodes of this network to Machines, and leaves 80 and 443 to those that run pods.
	FollowNodes netip.Prefix `json:"followNodes,omitzero"`
	// FollowDNS, if set, is a server whose records add to Machines: NodesRecord has every node, and api-int the masters.
	FollowDNS netip.Addr `json:"followDNS,omitzero"`
	// KnownHosts are the answers for when the resolvers have none.
	KnownHosts []KnownHost `json:"knownHosts,omitempty"`
	// ReleaseDir, if set, is served on ReleasePort for the bootstrap machine.
	ReleaseDir string `json:"releaseDir,omitempty"`
}

// KnownHost is a name with the addresses that the installer found for it.
type KnownHost struct {
	Name      string       `json:"name"`
	Addresses []netip.Addr `json:"addresses"`
}

// GatewayMachine is a machine behind a gateway.
type GatewayMachine struct {
	Machine
	Address netip.Addr `json:"address"`
}
