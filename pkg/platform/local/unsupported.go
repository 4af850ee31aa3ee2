//go:build !linux

package local

import (
	"context"
	"errors"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
)

var errNotLinux = errors.New("platform local runs Linux containers: use it on a Linux host or in a Linux virtual machine")

// Site implements platform.Platform.
func (*Platform) Site(context.Context, *installconfig.Config, api.Site) (api.Site, error) {
	return api.Site{}, errNotLinux
}

// Check implements platform.Provisioner.
func (*Platform) Check(context.Context, platform.Cluster) error { return errNotLinux }

// Provision implements platform.Provisioner.
func (*Platform) Provision(context.Context, platform.Cluster) (platform.Provisioned, error) {
	return platform.Provisioned{}, errNotLinux
}

// Resources implements platform.Provisioner.
func (*Platform) Resources(context.Context, api.Metadata) ([]platform.Resource, error) {
	return nil, errNotLinux
}

// Machines implements platform.MachineManager.
func (*Platform) Machines(context.Context, platform.Cluster) ([]platform.Machine, error) {
	return nil, errNotLinux
}

// Start implements platform.MachineManager.
func (*Platform) Start(context.Context, platform.Cluster) ([]string, error) { return nil, errNotLinux }

// DeleteWorker implements platform.MachineManager.
func (*Platform) DeleteWorker(context.Context, platform.Cluster, platform.Machine) error {
	return errNotLinux
}

// DeleteMaster implements platform.MasterManager.
func (*Platform) DeleteMaster(context.Context, platform.Cluster, platform.Machine) error {
	return errNotLinux
}

// LoadImage implements platform.ImageLoader.
func (*Platform) LoadImage(context.Context, api.Metadata, string) error { return errNotLinux }

// Clusters implements platform.Finder.
func (*Platform) Clusters(context.Context, platform.Location) ([]platform.Found, error) {
	return nil, errNotLinux
}

// Locate implements platform.Finder.
func (*Platform) Locate(platform.Location, *api.Metadata) error { return errNotLinux }

// Stop implements platform.Stopper.
func (*Platform) Stop(context.Context, platform.Cluster, []platform.Machine) error {
	return errNotLinux
}
