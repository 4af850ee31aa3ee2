package install

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/installer/installer/pkg/install/internal/backup"
	"github.com/installer/installer/pkg/install/internal/create"
	"github.com/installer/installer/pkg/install/internal/kubeconfig"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/restore"
)

// BackupOptions vary CreateBackup.
type BackupOptions struct {
	// File must not exist. Empty means a new file in the directory's backups/.
	File string
	// Recipients are public keys of age or SSH, or files of them. With none, the backup is not encrypted.
	Recipients []string
}

// CreateBackup writes one file with etcd's data and the directory.
func (i *Installer) CreateBackup(ctx context.Context, o BackupOptions) error {
	return backup.Create(ctx, i.env, backup.Options(o))
}

// RestoreOptions vary RestoreCluster. RestoreDirectory reads the first two.
type RestoreOptions struct {
	// From is a backup. For a cluster it may also be a snapshot of etcd, or the name of one that a master keeps.
	From string
	// Identities are files with private keys, for an encrypted backup.
	Identities []string
	// Yes agrees to the loss of later writes. Without it, Ask must be set and return true.
	Yes bool
	Ask func(ctx context.Context, question string) (bool, error)
	// DryRun, Output and Format are as in ClusterOptions.
	DryRun bool
	Output io.Writer
	Format Format
}

// confirmation returns a function that fails unless the user agrees. Nothing says what is then left undone.
func confirmation(yes bool, ask func(context.Context, string) (bool, error), nothing string) func(context.Context, string) error {
	return func(ctx context.Context, question string) (err error) {
		agreed := yes
		if !agreed && ask != nil {
			agreed, err = ask(ctx, question)
		}
		if err == nil && !agreed {
			return errors.New(nothing + ", as that discards data; add --yes to agree")
		}
		return err
	}
}

// ReplaceOptions vary ReplaceMachines.
type ReplaceOptions struct {
	// Names are those of machines or of their Nodes.
	Names []string
	// TakeOver is as in ClusterOptions.
	TakeOver bool
	// Yes agrees to the loss of volumes' data. The other fields are as in RestoreOptions too.
	Yes    bool
	Ask    func(ctx context.Context, question string) (bool, error)
	DryRun bool
	Output io.Writer
	Format Format
}

// ReplaceMachines makes new machines for masters or workers, dead or alive.
func (i *Installer) ReplaceMachines(ctx context.Context, o ReplaceOptions) error {
	if len(o.Names) == 0 || slices.Contains(o.Names, "") {
		return errors.New("give the names of the machines; `status` lists them")
	}
	if err := i.env.CheckInstallDir(); err != nil {
		return err
	}
	return i.creator.Cluster(ctx, create.ClusterOptions{
		Replace: o.Names, TakeOver: o.TakeOver, Confirm: confirmation(o.Yes, o.Ask, "nothing was replaced"),
		DryRun: o.DryRun, Output: o.Output, Format: output.Format(o.Format),
	})
}

// RestoreCluster takes the cluster's data back in time, and makes the machines that are missing.
func (i *Installer) RestoreCluster(ctx context.Context, o RestoreOptions) error {
	return restore.Cluster(ctx, i.creator, restore.Options{
		From: o.From, Identities: o.Identities, Confirm: confirmation(o.Yes, o.Ask, "nothing was restored"),
		DryRun: o.DryRun, Output: o.Output, Format: output.Format(o.Format),
	})
}

// RestoreDirectory makes a lost install directory again, and touches no cluster.
func (i *Installer) RestoreDirectory(o RestoreOptions) error {
	return restore.Directory(i.env, o.From, o.Identities)
}

// KubeconfigOptions describe an identity.
type KubeconfigOptions struct {
	User   string
	Groups []string
	TTL    time.Duration
}

// CreateKubeconfig prints a kubeconfig that expires. It takes no lock.
func (i *Installer) CreateKubeconfig(w io.Writer, o KubeconfigOptions) error {
	return kubeconfig.Write(i.env, w, kubeconfig.Options(o))
}

// MergeKubeconfig adds the cluster to a kubeconfig of the user's, from which DestroyCluster removes it.
func (i *Installer) MergeKubeconfig(path string) error { return kubeconfig.Merge(i.env, path) }
