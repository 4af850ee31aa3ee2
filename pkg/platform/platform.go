// Package platform says what the installer needs from a place to put
// machines, and holds the destroy loop that all such places share.
package platform

import (
	"context"
	"encoding/json"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/pkg/release"
)

// Platform is one value of the install-config's platform field.
type Platform interface {
	// Name is the platform's key in the install-config and in metadata.json.
	Name() string
	// Site makes the platform's choices for a config. It creates nothing, and
	// keeps what it chose earlier (the zero Site at first) where that still fits.
	Site(ctx context.Context, config *installconfig.Config, earlier api.Site) (api.Site, error)
}

// Provisioner is a platform that makes and removes machines itself.
type Provisioner interface {
	Platform
	// Describe sets the platform's key in metadata.json.
	Describe(config *installconfig.Config, metadata *api.Metadata)
	// Check finds what would make Provision fail, and creates nothing.
	// It needs neither Cluster.Release nor the files in Cluster.Dir.
	Check(ctx context.Context, cluster Cluster) error
	// Provision makes what is missing of the cluster, so running it again resumes.
	// Unless Cluster.Restoring is set, it never brings back a bootstrap machine that was destroyed.
	Provision(ctx context.Context, cluster Cluster) (Provisioned, error)
	// Resources lists everything that carries the cluster's mark, or fails.
	Resources(ctx context.Context, metadata api.Metadata) ([]Resource, error)
}

// Cluster is what a Provisioner builds from.
type Cluster struct {
	// Dir is the install directory. A machine boots from the IgnitionFile of its pool there.
	Dir      string
	Config   *installconfig.Config
	Site     api.Site
	Metadata api.Metadata
	// Machines are the masters and workers, without the bootstrap machine.
	Machines []api.Machine
	// Sets are the MachineSets, those with no replicas too. Their members are in Machines.
	Sets    []api.MachineSet
	Release *release.Release
	// Keys is zero during Check.
	Keys pki.Keys
	// OSImage is the value of OPENSHIFT_INSTALL_OS_IMAGE_OVERRIDE, for a Specifier.
	OSImage string
	// FetchRelease has machines that could share the release with their host fetch and unpack it, as all others do.
	FetchRelease bool
	// BootstrapGone means that the bootstrap machine has served or was destroyed, and must not be made again.
	BootstrapGone bool
	// NodeRelease is the release that the cluster's nodes have. Until `upgrade cluster`, Release may be a newer one.
	NodeRelease api.Release
	// Upgrading is set during an upgrade from the first release, when Provision also gives a gateway the agent of Release.
	Upgrading bool
	// ReplaceGateway has Provision make the machine of a GatewayReplacer anew.
	ReplaceGateway bool
	// Restoring is set while a cluster that has lost every master gets a bootstrap machine again.
	Restoring bool
	// LeaveOff names the machines that are about to be deleted.
	LeaveOff []string
}

// Provisioned is what Provision learned. It may be zero.
type Provisioned struct {
	// Endpoint is a host name or address that the installer dials in place of the API's name.
	Endpoint string
	// Unpublished means that no DNS serves the API's name, so the kubeconfig dials Endpoint too.
	Unpublished bool
	// Bootstrap is the address of the bootstrap machine, where the API's does not lead to its api.JournalPort.
	Bootstrap string
	// Outputs is a JSON object without secrets, for outputs.json.
	Outputs json.RawMessage
}

// Resource is one thing that a cluster owns.
type Resource struct {
	Kind string
	Name string
	// Order is the resource's place in dependency order: lower goes first.
	Order int
	// Bootstrap is set on what `destroy bootstrap` removes.
	Bootstrap bool
	// Delete succeeds when the resource is already gone.
	Delete func(ctx context.Context) error
}

func (r Resource) String() string { return r.Kind + " " + r.Name }
