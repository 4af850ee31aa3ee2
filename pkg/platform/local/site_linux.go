package local

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
)

// Places in the machine network.
const (
	hostIndex      = 1
	gatewayIndex   = 2
	bootstrapIndex = 3
	firstNodeIndex = 9
)

// ranges are where a machine network is looked for, in this order: a VPN may route all of the first.
var ranges = []netip.Prefix{
	netip.MustParsePrefix("10.192.0.0/12"),
	netip.MustParsePrefix("192.168.128.0/17"),
	netip.MustParsePrefix("172.24.0.0/14"),
}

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

// freeNetwork picks at random, so that directories staged side by side do not pick the same.
func freeNetwork(taken []netip.Prefix) (netip.Prefix, error) {
	for _, within := range ranges {
		base := within.Addr().As4()
		for _, n := range rand.Perm(1 << (24 - within.Bits())) {
			candidate := netip.PrefixFrom(netip.AddrFrom4([4]byte{base[0], base[1] + byte(n>>8), base[2] + byte(n), 0}), 24)
			if !slices.ContainsFunc(taken, candidate.Overlaps) {
				return candidate, nil
			}
		}
	}
	return netip.Prefix{}, errors.New("this host's routes leave no private /24 free: set networking.machineNetwork")
}
