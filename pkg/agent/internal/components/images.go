package components

import (
	"context"
	"os/exec"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/api"
)

const (
	// pinned keeps an image from kubelet's garbage collector, since no registry has it.
	pinned = "io.cri-containerd.pinned"
	// ours tells the release's images from those that others have pinned.
	ours = "machine.openshift.io/release"
)

// ImportImages gives containerd the images that it lacks.
func (s Store) ImportImages(ctx context.Context, components []api.Component) error {
	present, err := list(ctx, pinned, "pinned")
	if err != nil {
		return err
	}
	return s.Import(ctx, slices.DeleteFunc(slices.Clone(components), func(c api.Component) bool { return slices.Contains(present, c.Image) }))
}

// Import gives containerd the images among the components, in place of any of the same name.
func (s Store) Import(ctx context.Context, components []api.Component) error {
	for _, c := range components {
		if c.Kind != api.KindImage {
			continue
		}
		archive, err := s.Open(c)
		if err != nil {
			return err
		}
		load := ctr(ctx, "import", "-")
		load.Stdin = archive
		err = host.Run(load)
		_ = archive.Close() // it was only read
		if err != nil {
			return err
		}
		if err := host.Run(ctr(ctx, "label", c.Image, pinned+"=pinned", ours+"=true")); err != nil {
			return err
		}
	}
	return nil
}

func unpinOthers(ctx context.Context, wanted []api.Component) error {
	images, err := list(ctx, ours, "true")
	for _, image := range images {
		if err == nil && !slices.ContainsFunc(wanted, func(c api.Component) bool { return c.Image == image }) {
			err = host.Run(ctr(ctx, "label", image, pinned+"=", ours+"="))
		}
	}
	return err
}

func list(ctx context.Context, label, value string) ([]string, error) {
	var listing strings.Builder
	cmd := ctr(ctx, "list", "--quiet", `labels."`+label+`"==`+value)
	cmd.Stdout = &listing
	err := host.Run(cmd)
	return strings.Fields(listing.String()), err
}

func ctr(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "ctr", append([]string{"--namespace", "k8s.io", "images"}, args...)...)
}
