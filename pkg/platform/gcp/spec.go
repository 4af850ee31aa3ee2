package gcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/internal/providerspec"
	"github.com/installer/installer/pkg/platform/internal/zoning"
)

var _ platform.Specifier = (*Platform)(nil)

const (
	specKind  = "GCPMachineProviderSpec"
	spotModel = "Spot"
)

var (
	diskTypes = []string{"pd-balanced", "pd-ssd", "pd-standard", "hyperdisk-balanced"}
	imagePath = regexp.MustCompile(`^projects/[a-z0-9.:-]+/global/images/(family/)?[a-z0-9-]+$`)
)

// spec is a providerSpec.value. Its fields have the names that scripts for Red Hat's installer edit.
type (
	spec struct {
		APIVersion  string `json:"apiVersion"`
		Kind        string `json:"kind"`
		MachineType string `json:"machineType"`
		// A master has Zone, and a MachineSet either.
		Zone              string                         `json:"zone,omitempty"`
		Zones             []string                       `json:"zones,omitempty"`
		Disks             []specDisk                     `json:"disks"`
		Tags              []string                       `json:"tags,omitempty"`
		ServiceAccounts   []specAccount                  `json:"serviceAccounts,omitempty"`
		ProvisioningModel string                         `json:"provisioningModel,omitempty"`
		GPUs              []installconfig.GCPAccelerator `json:"gpus,omitempty"`
	}
	specDisk struct {
		Size int    `json:"sizeGb"`
		Type string `json:"type"`
		// Image is empty for the newest of platform.gcp.osImage.
		Image         string                         `json:"image,omitempty"`
		EncryptionKey installconfig.GCPEncryptionKey `json:"encryptionKey,omitzero"`
	}
	specAccount struct {
		Email string `json:"email"`
	}
)

// Specs implements platform.Specifier: one for each zone of the masters, and one for a whole compute pool.
func (*Platform) Specs(config *installconfig.Config, site api.Site, pool installconfig.Pool) ([]json.RawMessage, error) {
	defaults, err := zoning.Recorded(site)
	if err != nil {
		return nil, err
	}
	settings := config.Platform.GCP.Pool(pool)
	s := spec{
		APIVersion: providerspec.APIVersion, Kind: specKind, MachineType: cmp.Or(settings.Type, defaults.Type, defaultTypes[0]),
		Disks: []specDisk{{Size: settings.OSDisk.DiskSizeGB, Type: settings.OSDisk.DiskType, EncryptionKey: settings.OSDisk.EncryptionKey}},
		Tags:  settings.Tags, GPUs: settings.Accelerators,
	}
	if image := settings.OSImage; image.Name != "" {
		s.Disks[0].Image = "projects/" + image.Project + "/global/images/" + image.Name
	}
	if settings.ServiceAccount != "" {
		s.ServiceAccounts = []specAccount{{settings.ServiceAccount}}
	}
	if settings.Spot {
		s.ProvisioningModel = spotModel
	}
	zones := defaults.ZonesOf(settings.Zones, config.Platform.GCP.Pool(config.ControlPlane).Zones)
	return providerspec.ByZone(pool.Name, zones, func(zone string, zones []string) spec {
		s.Zone, s.Zones = zone, zones
		return s
	})
}

// CheckSpec implements platform.Specifier.
func (*Platform) CheckSpec(config *installconfig.Config, pool string, value json.RawMessage) error {
	s, err := providerspec.Decode[spec](value, specKind)
	switch master := pool == api.MasterPool; {
	case err != nil:
		return err
	case s.MachineType == "":
		return errors.New("machineType is required, such as n2-standard-2")
	case len(s.Disks) != 1 || s.Disks[0].Size == 0:
		return errors.New("disks must have one item, the boot disk, with sizeGb")
	case !slices.Contains(diskTypes, s.Disks[0].Type):
		return fmt.Errorf("disks[0].type must be one of %s", strings.Join(diskTypes, ", "))
	case s.Disks[0].Image != "" && !imagePath.MatchString(s.Disks[0].Image):
		return errors.New("disks[0].image must be projects/<project>/global/images/<name>")
	case len(s.ServiceAccounts) > 1:
		return errors.New("an instance has one service account; keep one")
	case master && (s.Zone == "" || len(s.Zones) > 0):
		return errors.New("a master needs zone, and takes no zones")
	case (s.Zone == "") == (len(s.Zones) == 0):
		return errors.New("either zone or zones is needed; keep one")
	case s.ProvisioningModel != "" && (master || s.ProvisioningModel != spotModel):
		return errors.New("provisioningModel can only be Spot, and only for workers")
	}
	disk := s.Disks[0]
	return config.Platform.GCP.CheckPool(installconfig.GCPPool{
		Type: s.MachineType, Zones: s.zones(), Tags: s.Tags, ServiceAccount: s.account(), Accelerators: s.GPUs,
		OSDisk: installconfig.GCPDisk{DiskSizeGB: disk.Size, DiskType: disk.Type, EncryptionKey: disk.EncryptionKey},
	})
}

func (s spec) zones() []string {
	if s.Zone != "" {
		return []string{s.Zone}
	}
	return slices.Sorted(slices.Values(s.Zones))
}

func (s spec) account() string {
	if len(s.ServiceAccounts) == 0 {
		return ""
	}
	return s.ServiceAccounts[0].Email
}
