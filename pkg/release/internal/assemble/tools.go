package assemble

import (
	"archive/zip"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/internal/lock"
)

// Tool returns the path of a tool, which it assembles into dir the first time.
// A provider may need the path of OpenTofu for that.
func Tool(ctx context.Context, log logrus.FieldLogger, dir string, pin lock.Pin, tofu string) (string, error) {
	if err := makeCache(dir); err != nil {
		return "", err
	}
	j, err := newJob(dir, pin)
	if err != nil {
		return "", err
	}
	// A tool is stored as it runs: compressing a provider of a gigabyte takes minutes.
	j.file, j.tofu = strings.TrimSuffix(j.file, ".zst"), tofu
	return j.file, assemble(ctx, log, dir, []job{j})
}

func (j job) storeTool(scratch string) error {
	if err := os.Chmod(j.programPath(scratch), 0o755); err != nil {
		return err
	}
	if err := os.Rename(j.programPath(scratch), j.file); err != nil {
		return err
	}
	_, err := j.seal(j.Component())
	return err
}

// mirrorProvider has OpenTofu fetch a provider from its registry, and check it against the published sums.
func mirrorProvider(ctx context.Context, jobs []job, scratch string) error {
	j, platform := jobs[0], runtime.GOOS+"_"+runtime.GOARCH
	module := fmt.Appendf(nil, `{"terraform": {"required_providers": {%q: {"source": %q, "version": %q}}}}`,
		filepath.Base(j.Provider), j.Provider, j.Version)
	if err := os.WriteFile(filepath.Join(scratch, "main.tf.json"), module, 0o644); err != nil {
		return err
	}
	if err := runCommand(ctx, scratch, nil, j.tofu, "providers", "mirror", "-platform="+platform, "mirror"); err != nil {
		return err
	}
	return j.unzip(filepath.Join(scratch, "mirror", j.ProviderAddress(), j.Name+"_"+j.Version+"_"+platform+".zip"), scratch)
}

// unzip takes the job's program, whose name may end in a version, out of an archive.
func (j job) unzip(path, scratch string) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	for _, file := range archive.File {
		if !strings.HasPrefix(file.Name, j.Name) {
			continue
		}
		program, err := file.Open()
		if err != nil {
			return err
		}
		return save(j.programPath(scratch), program)
	}
	return fmt.Errorf("%s holds no %s", filepath.Base(path), j.Name)
}
