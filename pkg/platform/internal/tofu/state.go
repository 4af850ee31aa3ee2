package tofu

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

// Address names one instance of a resource that has for_each, such as libvirt_domain.machine["demo-worker-0"].
func Address(resource, key string) string { return fmt.Sprintf("%s[%q]", resource, key) }

// IDs returns the ID that the state has for each address.
func (s State) IDs() (map[string]string, error) {
	ids := map[string]string{}
	_, err := s.edit(func(address string, instance object) (bool, error) {
		var attributes struct {
			ID string `json:"id"`
		}
		err := json.Unmarshal(instance["attributes"], &attributes)
		ids[address] = attributes.ID
		return true, err
	})
	return ids, err
}

// prepared returns the state without the resources to forget, and with no protected resource tainted.
// It returns nil if that changes nothing.
func (s State) prepared(forget []string, protected func(address string) bool) ([]byte, error) {
	changed := false
	text, err := s.edit(func(address string, instance object) (bool, error) {
		if slices.Contains(forget, address) {
			changed = true
			return false, nil
		}
		// OpenTofu taints, and so would replace, a resource whose creation was interrupted.
		if string(instance["status"]) == `"tainted"` && protected(address) {
			changed = true
			delete(instance, "status")
		}
		return true, nil
	})
	if err != nil || !changed {
		return nil, err
	}
	return text, nil
}

// object keeps the fields of a state file that the installer has no use for.
type object map[string]json.RawMessage

// edit shows visit each instance of a managed resource, and returns the state with those that it keeps.
// OpenTofu's own commands for this would each start a process, and cannot leave the file as it is for a dry run.
func (s State) edit(visit func(address string, instance object) (keep bool, err error)) (text []byte, err error) {
	text, err = os.ReadFile(filepath.Join(s.module.Dir, s.module.State))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s is damaged: %w; put back a copy of it", s.module.State, err)
		}
	}()
	var (
		file      object
		resources []object
	)
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(file["resources"], &resources); err != nil {
		return nil, err
	}
	for _, resource := range resources {
		if string(resource["mode"]) == `"managed"` {
			if err := editInstances(resource, visit); err != nil {
				return nil, err
			}
		}
	}
	if file["resources"], err = json.Marshal(resources); err != nil {
		return nil, err
	}
	return json.MarshalIndent(file, "", "  ")
}

func editInstances(resource object, visit func(string, object) (bool, error)) error {
	var (
		kind, name string
		instances  []object
	)
	err := errors.Join(json.Unmarshal(resource["type"], &kind), json.Unmarshal(resource["name"], &name), json.Unmarshal(resource["instances"], &instances))
	if err != nil {
		return err
	}
	kept := []object{}
	for _, instance := range instances {
		address := kind + "." + name
		if key, ok := instance["index_key"]; ok {
			address += "[" + string(key) + "]"
		}
		keep, err := visit(address, instance)
		if err != nil {
			return err
		}
		if keep {
			kept = append(kept, instance)
		}
	}
	resource["instances"], err = json.Marshal(kept)
	return err
}

func writeState(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, text, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
