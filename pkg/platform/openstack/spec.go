package openstack

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
)

// spec is the providerSpec.value of a Machine or a MachineSet.
type spec struct {
	Flavor                     string      `json:"flavor"`
	AvailabilityZone           string      `json:"availabilityZone,omitempty"`
	RootVolume                 *volumeSpec `json:"rootVolume,omitempty"`
	AdditionalSecurityGroupIDs []string    `json:"additionalSecurityGroupIDs,omitempty"`
}

type volumeSpec struct {
	DiskSize         int    `json:"diskSize"`
	VolumeType       string `json:"volumeType,omitempty"`
	AvailabilityZone string `json:"availabilityZone,omitempty"`
}

// Specs implements platform.Specifier. It returns a value for each zone.
func (*Platform) Specs(config *installconfig.Config, _ api.Site, pool installconfig.Pool) ([]json.RawMessage, error) {
	own := cmp.Or(pool.Platform.OpenStack, &installconfig.OpenStackPool{})
	defaults := cmp.Or(config.Platform.OpenStack.DefaultMachinePlatform, &installconfig.OpenStackPool{})
	var values []json.RawMessage
	for n, zone := range firstFilled(own.Zones, defaults.Zones, []string{""}) {
		s := spec{
			Flavor:                     cmp.Or(own.Type, defaults.Type),
			AvailabilityZone:           zone,
			AdditionalSecurityGroupIDs: firstFilled(own.AdditionalSecurityGroupIDs, defaults.AdditionalSecurityGroupIDs),
		}
		if volume := cmp.Or(own.RootVolume, defaults.RootVolume); volume != nil {
			types, zones := firstFilled(volume.Types, []string{""}), firstFilled(volume.Zones, []string{""})
			s.RootVolume = &volumeSpec{DiskSize: volume.Size, VolumeType: types[n%len(types)], AvailabilityZone: zones[n%len(zones)]}
		}
		value, err := json.Marshal(s)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

// CheckSpec implements platform.Specifier. What a value names is checked against the cloud, later.
func (*Platform) CheckSpec(_ *installconfig.Config, _ string, value json.RawMessage) error {
	s, err := machines.DecodeSpec[spec](value)
	if err == nil && s.RootVolume != nil && s.RootVolume.DiskSize < 1 {
		return fmt.Errorf("rootVolume.diskSize is %d; give the size in GiB, or remove rootVolume", s.RootVolume.DiskSize)
	}
	return err
}

func firstFilled(lists ...[]string) []string {
	for _, list := range lists {
		if len(list) > 0 {
			return list
		}
	}
	return nil
}
