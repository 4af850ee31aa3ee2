package assemble

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// buildPage builds a program's web page. The module's go.sum pins the source, whose lock file pins each npm package.
func (j job) buildPage(ctx context.Context, scratch string, goEnv []string) error {
	page := j.Go.Page
	locate := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", page.Source)
	locate.Dir, locate.Env = scratch, append(os.Environ(), goEnv...)
	source, err := locate.Output()
	if err != nil {
		return fmt.Errorf("finding the source of %s: %w", page.Source, err)
	}
	work := filepath.Join(scratch, "page-source")
	if err := os.CopyFS(work, os.DirFS(filepath.Join(strings.TrimSpace(string(source)), page.Folder))); err != nil {
		return err
	}
	for _, step := range [][]string{{"install", "--frozen-lockfile"}, {"run", page.Script}} {
		if err := runCommand(ctx, work, []string{"CI=true"}, "npx", append([]string{"--yes", "pnpm@" + page.PNPM}, step...)...); err != nil {
			return err
		}
	}
	return os.CopyFS(filepath.Join(scratch, "page", page.Output), os.DirFS(filepath.Join(work, page.Output)))
}

// pageFiles is nil for a program without a page.
func (j job) pageFiles(scratch string) fs.FS {
	if j.Go == nil || j.Go.Page == nil {
		return nil
	}
	return os.DirFS(filepath.Join(scratch, "page"))
}
