package digitalocean

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/digitalocean/internal/account"
	"github.com/installer/installer/pkg/platform/internal/ranges"
)

// Site implements platform.Platform. It asks DigitalOcean only if the config names no machine network.
func (p *Platform) Site(ctx context.Context, config *installconfig.Config, earlier api.Site) (site api.Site, err error) {
	settings := config.Platform.DigitalOcean
	site = api.Site{MachineNetwork: config.Networking.Machines(), StagesRelease: true, Instance: api.Instance{Region: settings.Region, Type: "${SIZE}"}}
	if site.MachineNetwork != nil {
		return site, nil
	}
	// The choice is for this VPC, or for a new one.
	if site.Choices, err = json.Marshal(settings.VPCUUID); err != nil {
		return site, err
	}
	network := config.Network(earlier)
	taken := []netip.Prefix{network.Pods, network.Services}
	if string(site.Choices) == string(earlier.Choices) && len(network.Machines) == 1 && !slices.ContainsFunc(taken, network.Machines[0].Overlaps) {
		site.MachineNetwork = network.Machines
		return site, nil
	}
	chosen, err := p.chooseNetwork(ctx, settings.VPCUUID, taken)
	site.MachineNetwork = []netip.Prefix{chosen}
	return site, err
}

func (p *Platform) chooseNetwork(ctx context.Context, vpcID string, taken []netip.Prefix) (chosen netip.Prefix, err error) {
	a, err := p.open()
	if err != nil {
		return chosen, err
	}
	if vpcID != "" {
		vpc, _, err := a.VPCs.Get(ctx, vpcID)
		if err != nil {
			return chosen, fmt.Errorf("looking up the VPC %s: %w", vpcID, err)
		}
		if chosen = rangeOf(vpc); slices.ContainsFunc(taken, chosen.Overlaps) {
			return chosen, fmt.Errorf("the VPC's range %s overlaps that of the pods or Services; change networking.clusterNetwork or serviceNetwork", chosen)
		}
		return chosen, nil
	}
	vpcs, err := account.All(ctx, a.VPCs.List)
	if err != nil {
		return chosen, fmt.Errorf("listing the VPCs: %w", err)
	}
	for _, vpc := range vpcs {
		taken = append(taken, rangeOf(vpc))
	}
	if chosen, ok := ranges.Free(taken); ok {
		return chosen, nil
	}
	return chosen, errors.New("the account's VPCs leave no usual range free: set networking.machineNetwork")
}

var _ platform.Specifier = (*Platform)(nil)

// spec is a providerSpec.value.
type spec = installconfig.DigitalOceanPool

// Specs implements platform.Specifier.
func (*Platform) Specs(config *installconfig.Config, _ api.Site, pool installconfig.Pool) ([]json.RawMessage, error) {
	value, err := json.Marshal(config.Platform.DigitalOcean.Pool(pool))
	return []json.RawMessage{value}, err
}

// CheckSpec implements platform.Specifier.
func (*Platform) CheckSpec(_ *installconfig.Config, _ string, value json.RawMessage) error {
	s, err := machines.DecodeSpec[spec](value)
	if err == nil && s.Size == "" {
		return errors.New("size is required, such as s-2vcpu-4gb")
	}
	return err
}
