package terraform

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/installer/installer/pkg/release"
)

// Validate checks a root module's format, and checks it against the provider's schema.
func Validate(ctx context.Context, tools release.Tofu, module fs.FS) error {
	work, err := os.MkdirTemp("", "module")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	link := filepath.Join(work, providerPrefix+filepath.Base(tools.Address))
	if err := errors.Join(os.CopyFS(work, module), os.Symlink(tools.Provider, link)); err != nil {
		return err
	}
	// terraform-exec cannot attach a validation to a running provider.
	tofu, err := newTofu(tools.Program, work, environment(nil), fmt.Sprintf("dev_overrides { %q = %q }", tools.Address, work))
	if err != nil {
		return err
	}
	result, err := tofu.Validate(ctx)
	if err != nil {
		return err
	}
	var errs []error
	for _, d := range result.Diagnostics {
		// The one warning without a place is that about dev_overrides.
		if d.Range != nil {
			errs = append(errs, fmt.Errorf("%s:%d: %s: %s", d.Range.Filename, d.Range.Start.Line, d.Summary, d.Detail))
		} else if d.Severity == "error" {
			errs = append(errs, fmt.Errorf("%s: %s", d.Summary, d.Detail))
		}
	}
	_, unformatted, err := tofu.FormatCheck(ctx)
	for _, name := range unformatted {
		errs = append(errs, fmt.Errorf("%s: not formatted; run `%s fmt`", name, tools.Program))
	}
	return errors.Join(append(errs, err)...)
}
