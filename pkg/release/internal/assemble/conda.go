package assemble

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// installConda installs the jobs' packages without their dependencies: the
// programs link to no library of conda's.
func installConda(ctx context.Context, jobs []job, scratch string) error {
	prefix := filepath.Join(scratch, "prefix")
	args := []string{
		"create", "--yes", "--quiet", "--no-deps", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", "--platform", "linux-64",
	}
	for _, j := range jobs {
		if spec := j.Conda.Package + "==" + j.Version + "=" + j.Conda.Build; !slices.Contains(args, spec) {
			args = append(args, spec)
		}
	}
	if err := runCommand(ctx, scratch, nil, "micromamba", args...); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(scratch, "bin"), 0o755); err != nil {
		return err
	}
	for _, j := range jobs {
		if err := os.Rename(filepath.Join(prefix, cmp.Or(j.Conda.Path, "bin/"+j.Name)), j.programPath(scratch)); err != nil {
			return err
		}
		if err := checkPinned(j.programPath(scratch), j.Conda.SHA256); err != nil {
			return fmt.Errorf("%s from conda-forge: %w; run `micromamba clean --all` and try again", j.Name, err)
		}
	}
	return nil
}
