package openstackrig

import (
	"context"
	"embed"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/internal/container"
)

var (
	//go:embed openstack-packages
	packageFiles embed.FS
	//go:embed openstack
	serviceFiles embed.FS
)

// Layers are the two folders in the cache that make up the control plane's root file system.
type Layers struct{ Packages, Services string }

// Build builds the layers that the cache lacks. The first needs Debian's mirror.
func Build(ctx context.Context, log logrus.FieldLogger) (Layers, error) {
	packages, err := container.Image{Name: "openstack-packages", Files: packageFiles}.Build(ctx, log)
	if err != nil {
		return Layers{}, err
	}
	services, err := container.Image{Name: "openstack", Files: serviceFiles, Args: []string{packages}}.Build(ctx, log)
	return Layers{packages, services}, err
}
