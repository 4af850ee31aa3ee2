// Package rehearsal boots the machines of a cloud that only keeps records of them.
// Each becomes a container, configured by Ignition from its own user data, on a
// network that has the cloud's DNS records, balancers and firewall rules and no others.
package rehearsal

import (
	"net/netip"
	"strings"
	"time"
)

var (
	// Outside stands for the Internet. It is the address of the test's host, where
	// the installer runs and the cloud's APIs listen; test/isolate.sh provides it.
	Outside = netip.MustParseAddr("198.51.100.1")
	// Resolver is the cloud's own DNS server, which no rule filters.
	Resolver = netip.MustParseAddr("198.51.100.53")
	// Prober stands for the addresses from which a Passthrough checks its backends.
	Prober = netip.MustParseAddr("198.51.100.54")
	// Anywhere matches every address.
	Anywhere = netip.MustParsePrefix("0.0.0.0/0")
)

// Cloud is what exists at one moment.
type Cloud struct {
	Machines     []Machine
	Balancers    []Balancer
	Passthroughs []Passthrough
	Zones        []Zone
	// VPN, if set, is an address of the test's host inside the cloud's network.
	// Without one, that host reaches only public addresses and public zones.
	VPN netip.Addr
}

// Interface is a place in the cloud's network. Replies always pass; all else needs a rule.
type Interface struct {
	Address netip.Addr
	// Public is a floating or elastic address that leads here, if there is one.
	Public          netip.Addr
	Ingress, Egress []Rule
}

// Rule lets traffic pass to a range of ports.
type Rule struct {
	// Protocol is a name such as "tcp", or a number. Empty means all.
	Protocol string
	// FirstPort and LastPort count for TCP and UDP only. Zero means all.
	FirstPort, LastPort uint16
	// Peers are the other end. A rule that names a group has its members' addresses here.
	Peers []netip.Prefix
}

// Only gives the prefix that holds one address.
func Only(address netip.Addr) netip.Prefix { return netip.PrefixFrom(address, address.BitLen()) }

// Machine boots when it first appears, and loses its power and its disk when it goes.
// Later changes count only for its rules, its public address and its volumes.
type Machine struct {
	// ID is unique for all time, and fit to name a file.
	ID       string
	Hostname string
	// LeaseName, if set, is the name that the machine has unless its user data gives it one.
	LeaseName string
	Interface
	UserData []byte
	// Resolvers are the DNS servers that DHCP would name. None means Resolver.
	Resolvers []netip.Addr
	Metadata  Metadata
	Volumes   []Volume
	// GuestAgent gives the machine a service that makes the addresses of its Passthroughs local, as Google's does.
	GuestAgent bool
	// Outer, if set, is the address of a first interface, which is on the Internet and has the default route.
	// Address is then on a second one, which leads to Subnet. The rules hold for both.
	Outer  netip.Addr
	Subnet netip.Prefix
}

// Volume is a block device, whose data outlives the machines that it is attached to.
type Volume struct {
	// ID is unique for all time, and fit to name a file.
	ID string
	// Device is its path on the machine.
	Device string
	Bytes  int64
}

// Metadata is the file in which an operating system describes its instance.
// As on a real machine, it appears only if something starts the unit that writes it.
type Metadata struct{ unit, path, content string }

// CoreOSMetadata takes lines such as "AFTERBURN_AWS_INSTANCE_ID=i-1".
func CoreOSMetadata(lines ...string) Metadata {
	return Metadata{"afterburn.service", "/run/metadata/afterburn", strings.Join(lines, "\n") + "\n"}
}

// FlatcarMetadata takes lines such as "COREOS_EC2_INSTANCE_ID=i-1".
func FlatcarMetadata(lines ...string) Metadata {
	return Metadata{"coreos-metadata.service", "/run/metadata/flatcar", strings.Join(lines, "\n") + "\n"}
}

// Balancer forwards TCP. Its checks and its connections to targets come from its own address.
type Balancer struct {
	Interface
	Listeners []Listener
}

// Passthrough hands packets to a healthy backend, or to any if none is healthy, and changes neither of their
// addresses. The backend's rules decide what passes. Its checks come from Prober and go to its own address too.
type Passthrough struct {
	Address netip.Addr
	// Public is set if the test's host reaches it without a VPN.
	Public   bool
	Ports    []uint16
	Backends []netip.Addr
	// Check needs a port.
	Check HealthCheck
}

// Listener spreads one port over its healthy targets, or over all if none is healthy.
type Listener struct {
	Port    uint16
	Targets []netip.AddrPort
	Check   HealthCheck
}

// HealthCheck is how a balancer probes a target. The zero value connects to the target's port.
type HealthCheck struct {
	// Scheme is "http" or "https" for a request that must succeed.
	Scheme string
	Path   string
	// Port replaces the target's own.
	Port uint16
	// Delay is how long a healthy target goes on getting connections once it fails its checks.
	Delay time.Duration
}

// Zone answers for a domain. For those who see it, a private zone hides the public records beneath its name.
type Zone struct {
	Name    string
	Private bool
	Records []Record
}

// Record gives the addresses of a full name, which may start with "*.".
type Record struct {
	Name      string
	Addresses []netip.Addr
}
