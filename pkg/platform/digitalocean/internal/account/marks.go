package account

import (
	"slices"
	"strings"

	"github.com/installer/installer/pkg/api"
)

const (
	tagPrefix  = "openshift-install:"
	namePrefix = "openshift-install-"
	// VPCDescription marks a VPC, together with its name.
	VPCDescription = "Made by openshift-install, and deleted with its cluster"
)

// The roles of droplets. Every droplet is also a Node.
const (
	Node      = "node"
	Master    = api.MasterPool
	Worker    = "worker"
	Bootstrap = api.BootstrapPool
)

// Marks are those of the cluster with this infra ID.
type Marks string

// Tag marks the droplets of a role.
func (m Marks) Tag(role string) string { return tagPrefix + string(m) + ":" + role }

// Tags are all of the cluster's own.
func (m Marks) Tags() []string {
	return []string{m.Tag(Node), m.Tag(Master), m.Tag(Worker), m.Tag(Bootstrap)}
}

// Name marks the VPC, the balancer and the SSH key, which take no tags. The infra ID's random end makes it exact.
func (m Marks) Name() string { return namePrefix + string(m) }

// Firewall is the name that marks a role's firewall.
func (m Marks) Firewall(role string) string { return m.Name() + "-" + role }

// Claim is the text of the record that marks a cluster's DNS names as its own.
func (m Marks) Claim() string { return tagPrefix + string(m) }

// OwnerOfTag returns the infra ID in one of our tags.
func OwnerOfTag(tag string) (Marks, bool) {
	owner, _, _ := strings.Cut(strings.TrimPrefix(tag, tagPrefix), ":")
	return Marks(owner), slices.Contains(Marks(owner).Tags(), tag)
}
