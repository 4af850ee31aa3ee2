package assemble

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/pkg/api"
)

const (
	nodeOS       = "linux"
	nodeArch     = "amd64"
	nodePlatform = nodeOS + "/" + nodeArch
)

// source is a way to get programs.
type source struct {
	// id is shared by the jobs that one call of fetch can do together.
	id   string
	verb string
	// fetch leaves each job's program at its programPath in the scratch folder.
	fetch func(ctx context.Context, jobs []job, scratch string) error
}

// batch is the jobs that have one source.
type batch struct {
	source source
	jobs   []job
}

// plan groups the jobs, and finds any that cannot be done before work starts.
func plan(jobs []job) ([]batch, error) {
	var batches []batch
	for _, j := range jobs {
		s, err := sourceOf(j.Pin)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(batches, func(b batch) bool { return b.source.id == s.id }); i >= 0 {
			batches[i].jobs = append(batches[i].jobs, j)
		} else {
			batches = append(batches, batch{s, []job{j}})
		}
	}
	return batches, nil
}

func sourceOf(pin lock.Pin) (source, error) {
	platform := platformOf(pin)
	_, published := pin.Downloads[platform]
	switch {
	case pin.Go != nil && !onPath("go"):
		return source{}, fmt.Errorf("building %s needs Go: put `go` on PATH, or use the installer that `make build` packs", pin.Name)
	case pin.Go != nil && pin.Go.Page != nil && !onPath("npx"):
		return source{}, fmt.Errorf("building the web page of %s needs Node.js 20.19 or later: put `npx` on PATH", pin.Name)
	case pin.Go != nil:
		return source{"go " + pin.Go.Module + " " + platform, "Building", buildGo}, nil
	case pin.Conda != nil && platform == nodePlatform && onPath("micromamba"):
		return source{"conda", "Fetching from conda-forge:", installConda}, nil
	case published:
		return source{"download " + pin.Name, "Downloading", download}, nil
	case pin.Provider != "":
		return source{"registry " + pin.Name, "Downloading", mirrorProvider}, nil
	}
	return source{}, fmt.Errorf("the release pins no %s for %s: run the installer on %s", pin.Name, platform, nodePlatform)
}

func platformOf(pin lock.Pin) string {
	if pin.For == api.ForHost {
		return runtime.GOOS + "/" + runtime.GOARCH
	}
	return nodePlatform
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func (j job) programPath(scratch string) string {
	return filepath.Join(scratch, "bin", j.Name)
}
