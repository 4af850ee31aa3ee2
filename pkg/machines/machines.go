// Package machines renders the Machine and MachineSet manifests that platforms
// provision from, and reads them back as the user left them.
package machines

import (
	"encoding/json"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
)

// FilePrefix starts the path of every file that describes machines.
const FilePrefix = "openshift/99_openshift-cluster-api_"

const (
	group      = "machine.openshift.io"
	apiVersion = group + "/v1beta1"
	namespace  = "openshift-machine-api"

	clusterLabel = group + "/cluster-api-cluster"
	// roleLabel names the machine's pool.
	roleLabel = group + "/cluster-api-machine-role"
	typeLabel = group + "/cluster-api-machine-type"
	setLabel  = group + "/cluster-api-machineset"
)

// These types have just the fields that we honour, so that strict decoding refuses the others.
type (
	object[Spec any] struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Metadata   meta   `json:"metadata"`
		Spec       Spec   `json:"spec"`
	}
	meta struct {
		Name      string            `json:"name,omitempty"`
		Namespace string            `json:"namespace,omitempty"`
		Labels    map[string]string `json:"labels,omitempty"`
	}
	machineSpec struct {
		ProviderSpec providerSpec `json:"providerSpec"`
	}
	providerSpec struct {
		Value json.RawMessage `json:"value,omitempty"`
	}
	setSpec struct {
		Replicas *int     `json:"replicas"`
		Selector selector `json:"selector"`
		Template template `json:"template"`
	}
	selector struct {
		MatchLabels map[string]string `json:"matchLabels"`
	}
	template struct {
		Metadata meta        `json:"metadata"`
		Spec     machineSpec `json:"spec"`
	}
)

// Specs returns a pool's values of providerSpec, among which its machines are dealt out. It may return none.
type Specs func(pool installconfig.Pool) ([]json.RawMessage, error)

// Render returns a Machine for each master, and for each compute pool a MachineSet for each of its specs.
func Render(config *installconfig.Config, infraID string, specsOf Specs) ([]api.File, error) {
	var files []api.File
	for _, pool := range append([]installconfig.Pool{config.ControlPlane}, config.Compute...) {
		specs, err := specsOf(pool)
		if err != nil {
			return nil, err
		}
		if len(specs) == 0 {
			specs = []json.RawMessage{nil}
		}
		var rendered []api.File
		if pool.Name == api.MasterPool {
			rendered, err = render("master-machines", masters(infraID, pool, specs))
		} else {
			rendered, err = render(pool.Name+"-machineset", sets(infraID, pool, specs))
		}
		if err != nil {
			return nil, err
		}
		files = append(files, rendered...)
	}
	return files, nil
}

// render numbers the files of one pool, so that an edit follows its pool when pools are reordered.
func render[Spec any](stem string, objects []object[Spec]) ([]api.File, error) {
	var files []api.File
	for n, object := range objects {
		data, err := yaml.Marshal(object)
		if err != nil {
			return nil, err
		}
		files = append(files, api.File{Path: fmt.Sprintf("%s%s-%d.yaml", FilePrefix, stem, n), Data: data})
	}
	return files, nil
}

func masters(infraID string, pool installconfig.Pool, specs []json.RawMessage) []object[machineSpec] {
	var all []object[machineSpec]
	for n := range pool.Replicas {
		all = append(all, object[machineSpec]{
			APIVersion: apiVersion,
			Kind:       "Machine",
			Metadata:   meta{Name: fmt.Sprintf("%s-%s-%d", infraID, pool.Name, n), Namespace: namespace, Labels: labels(infraID, pool.Name)},
			Spec:       machineSpec{providerSpec{specs[n%len(specs)]}},
		})
	}
	return all
}

func sets(infraID string, pool installconfig.Pool, specs []json.RawMessage) []object[setSpec] {
	var all []object[setSpec]
	for n, spec := range specs {
		name := infraID + "-" + pool.Name
		if len(specs) > 1 {
			name = fmt.Sprintf("%s-%d", name, n)
		}
		members := labels(infraID, pool.Name)
		members[setLabel] = name
		all = append(all, object[setSpec]{
			APIVersion: apiVersion,
			Kind:       "MachineSet",
			Metadata:   meta{Name: name, Namespace: namespace, Labels: map[string]string{clusterLabel: infraID}},
			Spec: setSpec{
				// The first sets take the remainder.
				Replicas: new((pool.Replicas + len(specs) - 1 - n) / len(specs)),
				Selector: selector{map[string]string{clusterLabel: infraID, setLabel: name}},
				Template: template{Metadata: meta{Labels: members}, Spec: machineSpec{providerSpec{spec}}},
			},
		})
	}
	return all
}

func labels(infraID, pool string) map[string]string {
	return map[string]string{clusterLabel: infraID, roleLabel: pool, typeLabel: pool}
}

// IsFile reports whether a path is that of a file that describes machines.
func IsFile(path string) bool { return strings.HasPrefix(path, FilePrefix) }
