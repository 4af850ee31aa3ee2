package openstack

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/installer/installer/pkg/terraform"
)

// stateFile is OpenTofu's state of the cluster module. It keeps the fields that it does not read as they are.
type stateFile struct {
	path      string
	fields    map[string]json.RawMessage
	resources []stateResource
	changed   bool
}

type stateResource struct {
	Mode      string            `json:"mode"`
	Type      string            `json:"type"`
	Name      string            `json:"name"`
	Provider  string            `json:"provider"`
	Instances []json.RawMessage `json:"instances"`
}

// instance is one thing that the state records.
type instance struct {
	resourceType, address, id string
}

func readState(dir string) (*stateFile, error) {
	s := &stateFile{path: filepath.Join(dir, terraform.ClusterState)}
	text, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return s, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &s.fields)
	}
	if err == nil && s.fields["resources"] != nil {
		err = json.Unmarshal(s.fields["resources"], &s.resources)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", terraform.ClusterState, err)
	}
	return s, nil
}

// filter removes the instances that keep refuses, and returns their addresses.
func (s *stateFile) filter(keep func(instance) bool) (removed []string, err error) {
	for n, r := range s.resources {
		s.resources[n].Instances = slices.DeleteFunc(r.Instances, func(text json.RawMessage) bool {
			var fields struct {
				Key        json.RawMessage `json:"index_key"`
				Attributes struct {
					ID string `json:"id"`
				} `json:"attributes"`
			}
			err = cmp.Or(err, json.Unmarshal(text, &fields))
			i := instance{r.Type, r.Type + "." + r.Name, fields.Attributes.ID}
			if fields.Key != nil {
				i.address += "[" + string(fields.Key) + "]"
			}
			if keep(i) {
				return false
			}
			removed, s.changed = append(removed, i.address), true
			return true
		})
	}
	return removed, err
}

func (s *stateFile) write() (err error) {
	if !s.changed {
		return nil
	}
	resources := slices.DeleteFunc(slices.Clone(s.resources), func(r stateResource) bool { return len(r.Instances) == 0 })
	if s.fields["resources"], err = json.Marshal(resources); err != nil {
		return err
	}
	text, err := json.MarshalIndent(s.fields, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.path, text, 0o600, renameio.WithTempDir(filepath.Dir(s.path)))
}
