package libvirt

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
)

// spec is the providerSpec.value of a Machine or a MachineSet.
type spec struct {
	VCPUs     int `json:"vcpus"`
	MemoryMiB int `json:"memoryMiB"`
	DiskGiB   int `json:"diskGiB"`
}

var (
	masterSpec   = spec{VCPUs: 2, MemoryMiB: 4096, DiskGiB: 20}
	workerSpec   = spec{VCPUs: 2, MemoryMiB: 2048, DiskGiB: 20}
	smallestSpec = spec{VCPUs: 1, MemoryMiB: 512, DiskGiB: 8}
)

// bootstrapSpec is small, since that machine, like the gateway, runs only cluster-agent. Its disk holds the same image as the masters'.
func bootstrapSpec(master spec) spec {
	return spec{VCPUs: 1, MemoryMiB: min(master.MemoryMiB, 1536), DiskGiB: master.DiskGiB}
}

// Specs implements platform.Specifier.
func (*Platform) Specs(config *installconfig.Config, _ api.Site, pool installconfig.Pool) ([]json.RawMessage, error) {
	own := cmp.Or(pool.Platform.Libvirt, &installconfig.LibvirtPool{})
	shared := cmp.Or(config.Platform.Libvirt.DefaultMachinePlatform, &installconfig.LibvirtPool{})
	defaults := workerSpec
	if pool.Name == api.MasterPool {
		defaults = masterSpec
	}
	value, err := json.Marshal(spec{
		VCPUs:     cmp.Or(own.VCPUs, shared.VCPUs, defaults.VCPUs),
		MemoryMiB: cmp.Or(own.MemoryMiB, shared.MemoryMiB, defaults.MemoryMiB),
		DiskGiB:   cmp.Or(own.DiskGiB, shared.DiskGiB, defaults.DiskGiB),
	})
	return []json.RawMessage{value}, err
}

// CheckSpec implements platform.Specifier.
func (*Platform) CheckSpec(_ *installconfig.Config, _ string, value json.RawMessage) error {
	s, err := machines.DecodeSpec[spec](value)
	if err != nil {
		return err
	}
	return errors.Join(
		atLeast("vcpus", s.VCPUs, smallestSpec.VCPUs),
		atLeast("memoryMiB", s.MemoryMiB, smallestSpec.MemoryMiB),
		atLeast("diskGiB", s.DiskGiB, smallestSpec.DiskGiB),
	)
}

func atLeast(field string, value, least int) error {
	if value < least {
		return fmt.Errorf("%s is %d; give at least %d", field, value, least)
	}
	return nil
}
