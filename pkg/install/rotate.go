package install

import (
	"context"
	"io"

	"github.com/installer/installer/pkg/install/internal/create"
	"github.com/installer/installer/pkg/install/internal/kubeconfig"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/rotate"
)

// RotateOptions vary RotateCredentials.
type RotateOptions struct {
	// Only has some of RotatedParts. With none, all are rotated.
	Only []string
	// DryRun, Output and Format are as in ClusterOptions.
	DryRun bool
	Output io.Writer
	Format Format
}

// RotatedParts names the credentials that can be rotated by themselves.
func RotatedParts() []string { return rotate.All().Names() }

// RotateCredentials replaces a running cluster's CAs, keys and tokens, or resumes doing so.
func (i *Installer) RotateCredentials(ctx context.Context, o RotateOptions) error {
	parts, err := rotate.Parse(o.Only)
	if err != nil {
		return err
	}
	if !o.DryRun {
		defer kubeconfig.Refresh(i.env)
	}
	return i.creator.Rotate(ctx, parts, create.ClusterOptions{DryRun: o.DryRun, Output: o.Output, Format: output.Format(o.Format)})
}
