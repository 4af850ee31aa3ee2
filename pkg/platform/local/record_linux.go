package local

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/netip"
	"os"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
)

const (
	placesFile    = "places.json"
	networkFile   = "network.json"
	directoryFile = "directory"
)

// record is what the host knows of a cluster, whatever an install directory says.
type record struct {
	prefix netip.Prefix
	// places has the index of each master's and worker's address in prefix.
	places map[string]int
	// gateway is zero until the gateway has been made.
	gateway api.GatewayConfig
}

// placed is a machine with the index of its address in the machine network.
type placed struct {
	api.Machine
	index int
}

func (c cluster) readRecord(spec platform.Cluster) (record, error) {
	var r record
	err := errors.Join(readJSON(c.path(placesFile), &r.places), readJSON(c.path(networkFile), &r.prefix))
	if err != nil {
		return r, err
	}
	// Provision writes a missing or damaged config again.
	if text, err := c.gateway().ReadFile(api.GatewayConfigFile); err == nil && json.Unmarshal(text, &r.gateway) != nil {
		r.gateway = api.GatewayConfig{}
	}
	// Earlier installers recorded only the gateway's address.
	if !r.prefix.IsValid() && len(spec.Site.MachineNetwork) > 0 {
		r.prefix = spec.Site.MachineNetwork[0]
		if r.gateway.Address.IsValid() && r.gateway.Address != api.Host(r.prefix, gatewayIndex) {
			return r, fmt.Errorf("cluster %s has its gateway at %s, but this directory has the machine network %s: use the directory that made the cluster",
				c.infraID, r.gateway.Address, r.prefix)
		}
	}
	return r, nil
}

func readJSON[T map[string]int | netip.Prefix](path string, value *T) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(text, value); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func writeJSON[T map[string]int | netip.Prefix](c cluster, name string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return renameio.WriteFile(c.path(name), text, 0o600, renameio.WithTempDir(c.dir))
}

// pool is the one that the gateway has for a machine, or else the workers'.
func (r record) pool(name string) string {
	for _, m := range r.gateway.Machines {
		if m.Name == name {
			return m.Pool
		}
	}
	return "worker"
}

// place lists the wanted machines and then the others that exist, and records their addresses.
func (c cluster) place(r record, wanted []api.Machine) ([]placed, error) {
	existing, err := c.nodes()
	if err != nil {
		return nil, err
	}
	machines := slices.Clone(wanted)
	for _, m := range existing {
		if !slices.ContainsFunc(wanted, func(w api.Machine) bool { return w.Name == m.Name }) {
			machines = append(machines, api.Machine{Name: m.Name, Pool: r.pool(m.Name)})
		}
	}
	all, err := r.assign(machines)
	if err != nil {
		return nil, err
	}
	if !exists(c.path(networkFile)) {
		if err := writeJSON(c, networkFile, r.prefix); err != nil {
			return nil, err
		}
	}
	places := map[string]int{}
	for _, m := range all {
		places[m.Name] = m.index
	}
	if maps.Equal(places, r.places) {
		return all, nil
	}
	return all, writeJSON(c, placesFile, places)
}

// assign gives each machine the address that it has on record, or else the first free one.
func (r record) assign(machines []api.Machine) ([]placed, error) {
	taken := map[int]bool{}
	for _, m := range machines {
		taken[r.places[m.Name]] = true
	}
	var all []placed
	free := firstNodeIndex
	for _, m := range machines {
		index, ok := r.places[m.Name]
		if !ok {
			for taken[free] {
				free++
			}
			if free >= 1<<(32-r.prefix.Bits())-1 {
				return nil, fmt.Errorf("the machine network %s has no free address for %s: remove workers first, and add others in a second run", r.prefix, m.Name)
			}
			index, taken[free] = free, true
		}
		all = append(all, placed{m, index})
	}
	return all, nil
}
