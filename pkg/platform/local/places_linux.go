package local

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"github.com/google/renameio/v2"

	"github.com/installer/installer/pkg/api"
)

// placed is a machine with its place in the machine network.
type placed struct {
	api.Machine
	index int
}

// place gives each machine the place that it has on record, or else the first free one.
func (c cluster) place(machines []api.Machine) ([]placed, error) {
	var recorded map[string]int
	text, err := os.ReadFile(c.path("places.json"))
	if err == nil {
		err = json.Unmarshal(text, &recorded)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	taken := map[int]bool{}
	for _, m := range machines {
		taken[recorded[m.Name]] = true
	}
	var all []placed
	places, free := map[string]int{}, firstNodeIndex
	for _, m := range machines {
		index, ok := recorded[m.Name]
		if !ok {
			for taken[free] {
				free++
			}
			index, taken[free] = free, true
		}
		all, places[m.Name] = append(all, placed{m, index}), index
	}
	if text, err = json.Marshal(places); err != nil {
		return nil, err
	}
	return all, renameio.WriteFile(c.path("places.json"), text, 0o600, renameio.WithTempDir(c.dir))
}
