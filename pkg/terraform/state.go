package terraform

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The state files of a platform's two root modules.
const (
	ClusterState   = "terraform.tfstate"
	BootstrapState = "terraform.bootstrap.tfstate"
)

// Files lists what the module with this state file may leave in the install directory.
func Files(state string) []string { return []string{state, variablesOf(state), markerOf(state)} }

func variablesOf(state string) string { return strings.TrimSuffix(state, ".tfstate") + ".tfvars.json" }

// markerOf names an empty file that exists for as long as an apply runs.
func markerOf(state string) string { return strings.TrimSuffix(state, ".tfstate") + ".applying" }

// WasKilled reports whether the installer died during the last apply. The state may then
// lack the newest resources, since OpenTofu saves it only every 20 seconds and when it stops.
func (m Module[V, O]) WasKilled() bool {
	_, err := os.Stat(filepath.Join(m.Dir, markerOf(m.State)))
	return err == nil
}

// Forget empties the state, for a module whose resources have been removed by other means.
func (m Module[V, O]) Forget() error {
	// The marker goes last, so that a run that ends here is taken for killed again.
	for _, name := range Files(m.State) {
		if err := os.RemoveAll(filepath.Join(m.Dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// Applied returns the variables of the last apply, which are zero if there was none.
func (m Module[V, O]) Applied() (variables V, err error) {
	data, err := os.ReadFile(filepath.Join(m.Dir, variablesOf(m.State)))
	if errors.Is(err, fs.ErrNotExist) {
		return variables, nil
	} else if err != nil {
		return variables, err
	}
	if err := json.Unmarshal(data, &variables); err != nil {
		return variables, fmt.Errorf("%s: %w", variablesOf(m.State), err)
	}
	return variables, nil
}

// Records is the text of a directory's states, in which an ID is known if it occurs.
type Records string

// Lack reports whether no state knows of a resource.
func (r Records) Lack(id string) bool { return !strings.Contains(string(r), id) }

// ReadRecords reads the states that an install directory has.
func ReadRecords(dir string) (Records, error) {
	var r Records
	for _, name := range []string{ClusterState, BootstrapState} {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		r += Records(text)
	}
	return r, nil
}
