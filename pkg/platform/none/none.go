// Package none is the platform on which the user makes the machines.
package none

import (
	"context"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
)

// Platform provisions nothing: the installer renders files and waits.
type Platform struct{}

// Name implements platform.Platform.
func (Platform) Name() string { return "none" }

// Site implements platform.Platform.
func (Platform) Site(_ context.Context, config *installconfig.Config, _ api.Site) (api.Site, error) {
	site := api.Site{ReleaseURL: config.Platform.None.ReleaseURL}
	for _, network := range config.Networking.MachineNetwork {
		site.MachineNetwork = append(site.MachineNetwork, network.CIDR)
	}
	return site, nil
}
