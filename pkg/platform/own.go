package platform

import (
	"context"
	"net"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/installconfig"
)

// NetworkFolder, in the install directory, holds the files of a NetworkWriter.
const NetworkFolder = "network"

// NetworkWriter is a platform on which the user provides DNS and a balancer.
type NetworkWriter interface {
	// NetworkFiles renders their settings. It also names the fields of the config for which they have a placeholder.
	NetworkFiles(config *installconfig.Config) (files []api.File, unset []string, err error)
}

// BootServer is a platform that boots the user's machines over the network.
type BootServer interface {
	// Serve answers machines until ctx ends.
	Serve(ctx context.Context, boot Boot) error
	// Hosts lists the config's machines, with what Serve has recorded of them in an install directory.
	Hosts(dir asset.Dir, config *installconfig.Config) []api.Expected
}

// Boot is what a BootServer serves.
type Boot struct {
	Log logrus.FieldLogger
	// Dir is the install directory. A machine gets <pool>.ign as it lies there.
	Dir      asset.Dir
	Config   *installconfig.Config
	Listener net.Listener
	// ReleaseDir is the folder that is hosted at the config's release URL. It need not exist.
	ReleaseDir string
	// OSImage is the value of OPENSHIFT_INSTALL_OS_IMAGE_OVERRIDE.
	OSImage string
}
