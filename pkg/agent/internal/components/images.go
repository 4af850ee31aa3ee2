package components

import (
	"context"
	"io"
	"os/exec"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/api"
)

// ImportImages gives containerd the images that it lacks. No registry has
// them, so each is pinned against kubelet's garbage collector.
func (s Store) ImportImages(ctx context.Context, components []api.Component) error {
	const pinned = "io.cri-containerd.pinned"
	var listing strings.Builder
	list := ctr(ctx, "list", "--quiet", `labels."`+pinned+`"==pinned`)
	list.Stdout = &listing
	if err := host.Run(list); err != nil {
		return err
	}
	present := strings.Fields(listing.String())
	for _, c := range components {
		if c.Kind != api.KindImage || slices.Contains(present, c.Image) {
			continue
		}
		err := s.read(c, func(archive io.Reader) error {
			load := ctr(ctx, "import", "-")
			load.Stdin = archive
			return host.Run(load)
		})
		if err != nil {
			return err
		}
		if err := host.Run(ctr(ctx, "label", c.Image, pinned+"=pinned")); err != nil {
			return err
		}
	}
	return nil
}

func ctr(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "ctr", append([]string{"--namespace", "k8s.io", "images"}, args...)...)
}
