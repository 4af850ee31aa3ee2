package ignition

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_3/types"

	"github.com/installer/installer/pkg/api"
)

const (
	machineConfigGroup = "machineconfiguration.openshift.io/"
	roleLabel          = machineConfigGroup + "role"
)

type machineConfig struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name   string            `json:"name"`
		Labels map[string]string `json:"labels"`
	} `json:"metadata"`
	Spec map[string]json.RawMessage `json:"spec"`
}

// Configures reports whether an object is of OpenShift's API for hosts, and so is for the installer and not for the cluster.
func Configures(manifest api.Manifest) bool {
	var object machineConfig
	_ = json.Unmarshal(manifest.Object, &object) // only the type matters here
	return strings.HasPrefix(object.APIVersion, machineConfigGroup)
}

// MachineConfigs turns the MachineConfigs among the manifests into snippets for the pools that they name, in the order of their names.
func MachineConfigs(manifests []api.Manifest, pools []string) (map[string][]Snippet, error) {
	type named struct {
		machineConfig
		Snippet
	}
	var all []named
	var errs []error
	for _, manifest := range manifests {
		if !Configures(manifest) {
			continue
		}
		var n named
		err := json.Unmarshal(manifest.Object, &n.machineConfig)
		if err == nil {
			n.Snippet, err = n.snippet(manifest.Source, pools)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", manifest.Source, err))
		}
		all = append(all, n)
	}
	slices.SortStableFunc(all, func(a, b named) int { return strings.Compare(a.Metadata.Name, b.Metadata.Name) })
	byPool := map[string][]Snippet{}
	for _, n := range all {
		pool := n.Metadata.Labels[roleLabel]
		byPool[pool] = append(byPool[pool], n.Snippet)
	}
	return byPool, errors.Join(errs...)
}

// idleValues are what generators write for a field that asks for nothing.
var idleValues = []string{`null`, `""`, `[]`, `{}`, `false`, `"default"`}

func (m machineConfig) snippet(source string, pools []string) (Snippet, error) {
	if m.Kind != "MachineConfig" {
		return Snippet{}, fmt.Errorf("nothing acts on a %s; a pool in the install-config has kubelet, labels and snippets", m.Kind)
	}
	if role := m.Metadata.Labels[roleLabel]; !slices.Contains(pools, role) {
		return Snippet{}, fmt.Errorf("the label %s is %q; give one of the pools: %s", roleLabel, role, strings.Join(pools, ", "))
	}
	snippet := Snippet{Source: source, Config: emptyConfig()}
	var arguments []types.KernelArgument
	for _, field := range slices.Sorted(maps.Keys(m.Spec)) {
		var err error
		switch value := m.Spec[field]; {
		case slices.Contains(idleValues, string(bytes.Join(bytes.Fields(value), nil))):
		case field == "config":
			snippet, err = ParseSnippet(source, value)
		case field == "kernelArguments":
			err = json.Unmarshal(value, &arguments)
		default:
			err = errors.New("this field cannot be honoured; remove it")
		}
		if err != nil {
			return Snippet{}, fmt.Errorf("spec.%s: %w", field, err)
		}
	}
	snippet.Config.KernelArguments.ShouldExist = append(snippet.Config.KernelArguments.ShouldExist, arguments...)
	// In OpenShift a MachineConfig's file replaces the operating system's.
	for n, file := range snippet.Config.Storage.Files {
		if file.Overwrite == nil && file.Contents.Source != nil {
			snippet.Config.Storage.Files[n].Overwrite = new(true)
		}
	}
	return snippet, nil
}
