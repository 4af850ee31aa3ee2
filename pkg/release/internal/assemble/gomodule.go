package assemble

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	data "github.com/installer/installer/data/release"
)

// moduleFile is a file of an embedded module, under the name that Go expects.
type moduleFile struct {
	Name    string
	Content []byte
}

func readModule(module string) ([]moduleFile, error) {
	dir := path.Join("modules", module)
	entries, err := fs.ReadDir(data.Modules, dir)
	if err != nil {
		return nil, err
	}
	var files []moduleFile
	for _, e := range entries {
		content, err := fs.ReadFile(data.Modules, path.Join(dir, e.Name()))
		if err != nil {
			return nil, err
		}
		files = append(files, moduleFile{strings.TrimSuffix(e.Name(), ".txt"), content})
	}
	return files, nil
}

// buildGo builds jobs of one module in one run, so that they share compiled packages.
func buildGo(ctx context.Context, jobs []job, scratch string) error {
	files, err := readModule(jobs[0].Go.Module)
	if err != nil {
		return err
	}
	for _, f := range files {
		if err := os.WriteFile(filepath.Join(scratch, f.Name), f.Content, 0o644); err != nil {
			return err
		}
	}
	goos, goarch, _ := strings.Cut(platformOf(jobs[0].Pin), "/")
	// An empty value would fall back to the user's `go env -w`, so none is empty.
	// Where modules and toolchains come from stays the user's choice.
	env := []string{
		"GOOS=" + goos, "GOARCH=" + goarch, "GOAMD64=v1", "CGO_ENABLED=0", "GOFIPS140=off",
		"GO111MODULE=on", "GOWORK=off", "GOFLAGS=-mod=readonly", "GOTMPDIR=" + scratch,
	}
	linker := strings.Join(append([]string{"-ldflags=-s -w"}, jobs[0].Go.Linker...), " ")
	args := []string{"build", "-trimpath", "-buildvcs=false", "-gcflags=all=-dwarf=false", linker, "-tags=" + jobs[0].Go.Tags, "-o", "bin/"}
	for _, j := range jobs {
		args = append(args, j.Go.Package)
	}
	if err := runCommand(ctx, scratch, env, "go", args...); err != nil {
		return err
	}
	for _, j := range jobs {
		if j.Go.Page != nil {
			if err := j.buildPage(ctx, scratch, env); err != nil {
				return err
			}
		}
		// Go names a program after its folder.
		if path.Base(j.Go.Package) == "cmd" {
			return os.Rename(filepath.Join(scratch, "bin", "cmd"), j.programPath(scratch))
		}
	}
	return nil
}
