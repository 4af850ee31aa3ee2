// Package terraform applies embedded root modules with the OpenTofu and the providers that the release pins.
package terraform

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/hashicorp/terraform-exec/tfexec"
	"github.com/sirupsen/logrus"
)

// parallelism is above OpenTofu's 10, since most of an apply is waiting for the cloud.
const parallelism = 30

// Module is a root module that takes the variables V and gives the outputs O. Both are structs with JSON tags.
type Module[V, O any] struct {
	Log logrus.FieldLogger
	// Dir is the install directory.
	Dir string
	// Files has the module at its root.
	Files fs.FS
	// Provider is a name for release.OpenTofu.
	Provider string
	// State is the name of the state file in Dir. The variables lie beside it.
	State string
	// Env is added to the installer's environment, from which the user's Terraform settings are removed.
	Env map[string]string
	// Secrets are masked wherever OpenTofu prints them.
	Secrets []string
	// Keep, if set, tells by its address a resource that Apply must neither delete nor replace.
	Keep func(address string) bool
}

// Apply makes what is missing of the module. When ctx ends, OpenTofu saves its state and stops.
func (m Module[V, O]) Apply(ctx context.Context, variables V) (outputs O, err error) {
	s, err := m.start(ctx)
	if err != nil {
		return outputs, err
	}
	defer s.close()
	state := filepath.Join(m.Dir, m.State)
	// The plan comes before anything is written, so a refusal leaves the variables of the last apply.
	var source tfexec.ApplyOption = tfexec.VarFile(variablesOf(state))
	if m.Keep != nil && !isEmpty(state) {
		saved := filepath.Join(s.tofu.WorkingDir(), "checked.tfplan")
		if err := m.plan(ctx, s, variables, tfexec.Out(saved)); err != nil {
			return outputs, err
		}
		if err := m.checkKept(s.report.changes()); err != nil {
			return outputs, err
		}
		source = tfexec.DirOrPlan(saved)
	}
	if err := errors.Join(writeJSON(variablesOf(state), variables), touch(state)); err != nil {
		return outputs, err
	}
	if err := touch(markerOf(state)); err != nil {
		return outputs, err
	}
	defer os.Remove(markerOf(state))
	// The install directory's lock, which dies with the installer, guards the state.
	err = s.tofu.ApplyJSON(ctx, s.report, s.provider.option, source,
		stateAt(state), tfexec.Backup("-"), tfexec.Lock(false), tfexec.Parallelism(parallelism))
	if err != nil {
		return outputs, s.report.failure(ctx, err)
	}
	return readOutputs[O](ctx, s.tofu, state)
}

// Plan lists what Apply would do, and changes nothing.
func (m Module[V, O]) Plan(ctx context.Context, variables V) ([]string, error) {
	s, err := m.start(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := m.plan(ctx, s, variables); err != nil {
		return nil, err
	}
	return s.report.changes(), nil
}

func (m Module[V, O]) plan(ctx context.Context, s *session, variables V, options ...tfexec.PlanOption) error {
	variablesFile := filepath.Join(s.tofu.WorkingDir(), "plan.tfvars.json")
	if err := writeJSON(variablesFile, variables); err != nil {
		return err
	}
	options = append(options, s.provider.option, tfexec.VarFile(variablesFile),
		stateAt(filepath.Join(m.Dir, m.State)), tfexec.Lock(false), tfexec.Parallelism(parallelism))
	if _, err := s.tofu.PlanJSON(ctx, s.report, options...); err != nil {
		return s.report.failure(ctx, err)
	}
	return nil
}

// isEmpty is true of a state that records nothing, from which no plan can delete anything.
func isEmpty(state string) bool {
	info, err := os.Stat(state)
	return errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0
}

func (m Module[V, O]) checkKept(changes []string) error {
	losses := slices.DeleteFunc(changes, func(change string) bool {
		action, address, _ := strings.Cut(change, " ")
		return action != "delete" && action != "replace" || !m.Keep(address)
	})
	if len(losses) > 0 {
		return fmt.Errorf("nothing was changed, because OpenTofu would %s, which the running cluster needs; "+
			"undo what was changed in the cloud or in this directory", strings.Join(losses, ", "))
	}
	return nil
}

// writeJSON keeps users' text text: OpenTofu expands nothing in a JSON variables file.
func writeJSON[V any](path string, variables V) error {
	data, err := json.MarshalIndent(variables, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, append(data, '\n'), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// touch makes the state private before OpenTofu writes secrets into it.
func touch(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func readOutputs[O any](ctx context.Context, tofu *tfexec.Terraform, state string) (outputs O, err error) {
	tofu.SetStdout(nil) // outputs may be secrets
	described, err := tofu.Output(ctx, stateAt(state))
	if err != nil {
		return outputs, fmt.Errorf("reading OpenTofu's outputs: %w", err)
	}
	values := map[string]json.RawMessage{}
	for name, output := range described {
		values[name] = output.Value
	}
	data, err := json.Marshal(values)
	if err != nil {
		return outputs, err
	}
	err = json.Unmarshal(data, &outputs)
	return outputs, err
}

func stateAt(path string) *tfexec.StateOption {
	return tfexec.State(path) //nolint:staticcheck // Its successor, a backend block, needs the `init` that we do without.
}
