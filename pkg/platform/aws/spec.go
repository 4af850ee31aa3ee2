package aws

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform/internal/providerspec"
	"github.com/installer/installer/pkg/platform/internal/zoning"
)

const specKind = "AWSMachineProviderConfig"

var bootVolumeTypes = []string{"gp2", "gp3", "io1", "io2", "standard"}

// spec is a providerSpec.value. Its fields have the names that scripts for Red Hat's installer edit.
type (
	spec struct {
		APIVersion   string `json:"apiVersion"`
		Kind         string `json:"kind"`
		InstanceType string `json:"instanceType"`
		// AMI is empty for the newest image of platform.aws.osImage.
		AMI               reference                           `json:"ami,omitzero"`
		Placement         placement                           `json:"placement"`
		BlockDevices      []blockDevice                       `json:"blockDevices"`
		SecurityGroups    []reference                         `json:"securityGroups,omitempty"`
		TargetGroupARNs   []string                            `json:"targetGroupARNs,omitempty"`
		SpotMarketOptions *installconfig.AWSSpotMarketOptions `json:"spotMarketOptions,omitempty"`
	}
	reference struct {
		ID string `json:"id"`
	}
	// placement has one zone or, for a MachineSet, several.
	placement struct {
		Zone  string   `json:"availabilityZone,omitempty"`
		Zones []string `json:"availabilityZones,omitempty"`
	}
	blockDevice struct {
		EBS ebs `json:"ebs"`
	}
	ebs struct {
		Size   int    `json:"volumeSize"`
		Type   string `json:"volumeType"`
		IOPS   int    `json:"iops,omitempty"`
		KMSKey kmsKey `json:"kmsKey,omitzero"`
	}
	kmsKey struct {
		ARN string `json:"arn"`
	}
)

// Specs implements platform.Specifier: one for each zone of the masters, and one for a whole compute pool.
func (*Platform) Specs(config *installconfig.Config, site api.Site, pool installconfig.Pool) ([]json.RawMessage, error) {
	defaults, err := zoning.Recorded(site)
	if err != nil {
		return nil, err
	}
	settings := config.Platform.AWS.Pool(pool)
	root := settings.RootVolume
	s := spec{
		APIVersion:        providerspec.APIVersion,
		Kind:              specKind,
		InstanceType:      cmp.Or(settings.Type, defaults.Type, defaultTypes[0]),
		AMI:               reference{settings.AMIID},
		BlockDevices:      []blockDevice{{ebs{Size: root.Size, Type: root.Type, IOPS: root.IOPS, KMSKey: kmsKey{root.KMSKeyARN}}}},
		TargetGroupARNs:   settings.TargetGroupARNs,
		SpotMarketOptions: settings.SpotMarketOptions,
	}
	for _, id := range settings.AdditionalSecurityGroupIDs {
		s.SecurityGroups = append(s.SecurityGroups, reference{id})
	}

	zones := defaults.ZonesOf(settings.Zones, config.Platform.AWS.Pool(config.ControlPlane).Zones)
	return providerspec.ByZone(pool.Name, zones, func(zone string, zones []string) spec {
		s.Placement = placement{zone, zones}
		return s
	})
}

// CheckSpec implements platform.Specifier.
func (*Platform) CheckSpec(config *installconfig.Config, pool string, value json.RawMessage) error {
	s, err := providerspec.Decode[spec](value, specKind)
	switch master := pool == api.MasterPool; {
	case err != nil:
		return err
	case s.InstanceType == "":
		return errors.New("instanceType is required, such as m6i.large")
	case len(s.BlockDevices) != 1 || s.BlockDevices[0].EBS.Size == 0:
		return errors.New("blockDevices must have one item, the root volume, with ebs.volumeSize")
	case !slices.Contains(bootVolumeTypes, s.BlockDevices[0].EBS.Type):
		return fmt.Errorf("blockDevices[0].ebs.volumeType must be one of %s", strings.Join(bootVolumeTypes, ", "))
	case master && (s.Placement.Zone == "" || len(s.Placement.Zones) > 0):
		return errors.New("a master needs placement.availabilityZone, and takes no availabilityZones")
	case (s.Placement.Zone == "") == (len(s.Placement.Zones) == 0):
		return errors.New("placement needs either availabilityZone or availabilityZones; keep one")
	case master && s.SpotMarketOptions != nil:
		return errors.New("masters cannot be spot instances; remove spotMarketOptions")
	}
	return config.Platform.AWS.CheckPool(s.settings())
}

// settings gives a spec with one block device in the install-config's terms.
func (s spec) settings() installconfig.AWSPool {
	root := s.BlockDevices[0].EBS
	settings := installconfig.AWSPool{
		Type:              s.InstanceType,
		Zones:             s.Placement.Zones,
		RootVolume:        installconfig.AWSRootVolume{Size: root.Size, Type: root.Type, IOPS: root.IOPS, KMSKeyARN: root.KMSKey.ARN},
		AMIID:             s.AMI.ID,
		SpotMarketOptions: s.SpotMarketOptions,
		TargetGroupARNs:   s.TargetGroupARNs,
	}
	if s.Placement.Zone != "" {
		settings.Zones = []string{s.Placement.Zone}
	}
	for _, group := range s.SecurityGroups {
		settings.AdditionalSecurityGroupIDs = append(settings.AdditionalSecurityGroupIDs, group.ID)
	}
	return settings
}
