package local

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform/internal/ranges"
)

// Places in the machine network.
const (
	hostIndex      = 1
	gatewayIndex   = 2
	bootstrapIndex = 3
	firstNodeIndex = 9
)

// Site implements platform.Platform.
func (*Platform) Site(_ context.Context, config *installconfig.Config, earlier api.Site) (api.Site, error) {
	network, err := machineNetwork(config, earlier)
	return api.Site{
		MachineNetwork: []netip.Prefix{network},
		APIAddress:     api.Host(network, gatewayIndex),
		ReleaseURL:     fmt.Sprintf("http://api-int.%s:%d", config.ClusterDomain(), api.ReleasePort),
		FixedDisks:     true,
		FixedKernel:    true,
	}, err
}

func machineNetwork(config *installconfig.Config, earlier api.Site) (netip.Prefix, error) {
	if given := config.Networking.MachineNetwork; len(given) > 0 {
		return given[0].CIDR, nil
	}
	network := config.Network(earlier)
	taken := []netip.Prefix{network.Pods, network.Services}
	if len(network.Machines) == 1 && !slices.ContainsFunc(taken, network.Machines[0].Overlaps) {
		return network.Machines[0], nil
	}
	routes, err := hostRoutes()
	if err != nil {
		return netip.Prefix{}, err
	}
	for _, route := range routes {
		taken = append(taken, route.to)
	}
	return freeNetwork(taken)
}

func freeNetwork(taken []netip.Prefix) (netip.Prefix, error) {
	if free, ok := ranges.Free(taken); ok {
		return free, nil
	}
	return netip.Prefix{}, errors.New("this host's routes leave no private /24 free: set networking.machineNetwork")
}
