package install

import (
	"context"
	"io"

	"github.com/installer/installer/pkg/install/internal/cache"
	"github.com/installer/installer/pkg/install/internal/console"
	"github.com/installer/installer/pkg/install/internal/create"
	"github.com/installer/installer/pkg/install/internal/destroy"
	"github.com/installer/installer/pkg/install/internal/gather"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/reboot"
	"github.com/installer/installer/pkg/install/internal/serve"
	"github.com/installer/installer/pkg/install/internal/status"
)

// Stage is a step of an install. Each does the work of those before it.
type Stage string

// The stages, in order.
const (
	InstallConfig     Stage = "install-config"
	ManifestTemplates Stage = "manifest-templates"
	Manifests         Stage = "manifests"
	IgnitionConfigs   Stage = "ignition-configs"
	Cluster           Stage = "cluster"
)

// Create runs a stage. Running it again, after a success or a failure, is always safe.
func (i *Installer) Create(ctx context.Context, stage Stage) error {
	return i.creator.Run(ctx, create.Stage(stage))
}

// PlanCluster lists what the stage Cluster would make. It writes the files of the stages before, and makes nothing else.
func (i *Installer) PlanCluster(ctx context.Context, w io.Writer) error {
	return i.CreateCluster(ctx, ClusterOptions{DryRun: true, Output: w})
}

// ClusterOptions vary CreateCluster, UpgradeCluster and RollbackCluster.
type ClusterOptions struct {
	// DryRun only prints the plan.
	DryRun bool
	// TakeOver lets a directory that is behind its cluster change it, and makes that directory the current one.
	TakeOver bool
	// Reversible has an upgrade hold back all that RollbackCluster could not undo.
	Reversible bool
	// Release is a release archive or folder for an upgrade to move to.
	Release string
	// Output gets the plan in a dry run, and whenever there is a Format.
	Output io.Writer
	Format Format
	// Yes agrees to the loss of the volumes on machines that go. Without it Ask is called, if it is set.
	Yes bool
	Ask func(ctx context.Context, question string) (bool, error)
}

func (o ClusterOptions) internal() create.ClusterOptions {
	return create.ClusterOptions{
		DryRun: o.DryRun, TakeOver: o.TakeOver, Output: o.Output, Format: output.Format(o.Format), Confirm: confirmation(o.Yes, o.Ask, "nothing was changed"),
	}
}

// CreateCluster runs the stage Cluster: it installs the cluster, or makes a running one match the directory.
func (i *Installer) CreateCluster(ctx context.Context, o ClusterOptions) error {
	return i.creator.Cluster(ctx, o.internal())
}

// UpgradeCluster moves a running cluster to this installer's release, at the config's Kubernetes minor.
func (i *Installer) UpgradeCluster(ctx context.Context, o ClusterOptions) error {
	options := o.internal()
	options.Upgrade, options.Reversible, options.ReleasePath = true, o.Reversible, o.Release
	return i.creator.Cluster(ctx, options)
}

// RollbackCluster moves it to the release that it had before its last upgrade.
func (i *Installer) RollbackCluster(ctx context.Context, o ClusterOptions) error {
	options := o.internal()
	options.Rollback = true
	return i.creator.Cluster(ctx, options)
}

// RebootOptions choose nodes. With none set, every node is rebooted.
type RebootOptions struct {
	Names []string
	Pool  string
	// IfNeeded leaves out the nodes whose operating system has no update staged.
	IfNeeded bool
	// DryRun, Output and Format are as in ClusterOptions.
	DryRun bool
	Output io.Writer
	Format Format
}

// RebootNodes drains and reboots nodes in turn.
func (i *Installer) RebootNodes(ctx context.Context, o RebootOptions) error {
	return reboot.Nodes(ctx, i.creator, reboot.Options{Names: o.Names, Pool: o.Pool, IfNeeded: o.IfNeeded, DryRun: o.DryRun, Output: o.Output, Format: output.Format(o.Format)})
}

// WaitForBootstrap returns once the cluster no longer needs its bootstrap machine.
// It needs only auth/kubeconfig, and takes no lock.
func (i *Installer) WaitForBootstrap(ctx context.Context) error {
	return i.waiter.ForBootstrap(ctx)
}

// WaitForInstall returns once the cluster is ready for use. It needs only auth/kubeconfig, and takes no lock.
func (i *Installer) WaitForInstall(ctx context.Context) error {
	return i.waiter.ForInstall(ctx)
}

// DestroyOptions vary a destroy.
type DestroyOptions struct {
	// DryRun, if set, receives a list of what would be deleted, and nothing is.
	DryRun io.Writer
	// InfraID and Place together take the place of metadata.json.
	InfraID string
	Place
}

func (o DestroyOptions) internal() destroy.Options {
	return destroy.Options{DryRun: o.DryRun, InfraID: o.InfraID, Platform: o.Platform, Location: o.Location}
}

// DestroyBootstrap removes the bootstrap machine and what served only it.
func (i *Installer) DestroyBootstrap(ctx context.Context, o DestroyOptions) error {
	return destroy.Bootstrap(ctx, i.env, o.internal())
}

// DestroyCluster removes all that a cluster owns, then its state and its generated files.
func (i *Installer) DestroyCluster(ctx context.Context, o DestroyOptions) error {
	return destroy.Cluster(ctx, i.env, o.internal())
}

// GatherOptions name machines to reach by SSH. With none, SSH is not used.
type GatherOptions struct {
	Bootstrap     string
	Masters, Keys []string
}

// GatherBootstrap writes a bundle of the bootstrap machine's and the masters' logs. It needs no API, and takes no lock.
func (i *Installer) GatherBootstrap(ctx context.Context, o GatherOptions) error {
	return gather.Bootstrap(ctx, i.env, gather.Options(o))
}

// GatherCluster writes a bundle of what the API can tell. It takes no lock.
func (i *Installer) GatherCluster(ctx context.Context) error {
	return gather.Cluster(ctx, i.env)
}

// Status prints the stages done, the files that the user changed and the cluster's conditions.
// It takes no lock and writes nothing in the directory.
func (i *Installer) Status(ctx context.Context, w io.Writer, format Format) error {
	return status.Print(ctx, i.env, w, output.Format(format))
}

// CheckStatus is Status, and fails unless the cluster is healthy.
func (i *Installer) CheckStatus(ctx context.Context, w io.Writer, format Format) error {
	return status.Check(ctx, i.env, w, output.Format(format))
}

// Console serves a read-only site about the cluster on the loopback address, until ctx ends. It writes the site's
// address to w. With port 0 it takes a free one. It takes no lock, so that the other commands can run beside it.
func (i *Installer) Console(ctx context.Context, w io.Writer, port uint16) error {
	return console.Serve(ctx, i.env, w, port)
}

// Serve boots the config's hosts over the network, until ctx ends or the timeout is over.
// It takes no lock, so that the other commands can run beside it.
func (i *Installer) Serve(ctx context.Context, address string) error {
	return serve.Run(ctx, i.env, address)
}

// ListCache prints what the cache holds.
func (i *Installer) ListCache(w io.Writer, format Format) error {
	return cache.List(i.env, w, output.Format(format))
}

// PruneCache deletes all that no cluster runs from. All of it can be made again, with a network.
func (i *Installer) PruneCache() error {
	return cache.Prune(i.env)
}

// WriteGraph draws the assets and their dependencies in Graphviz's language.
func WriteGraph(w io.Writer) error {
	return graph.New(nil, nil).WriteDot(w)
}
