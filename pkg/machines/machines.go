// Package machines renders the Machine and MachineSet manifests that platforms
// provision from, and reads them back as the user left them.
package machines

import (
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
		ProviderSpec struct{} `json:"providerSpec"`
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

// Render returns a Machine for each master and a MachineSet for each compute pool.
func Render(config *installconfig.Config, infraID string) ([]api.File, error) {
	var files []api.File
	for n := range config.ControlPlane.Replicas {
		data, err := yaml.Marshal(master(infraID, n))
		if err != nil {
			return nil, err
		}
		files = append(files, api.File{Path: fmt.Sprintf("%smaster-machines-%d.yaml", FilePrefix, n), Data: data})
	}
	for _, pool := range config.Compute {
		data, err := yaml.Marshal(set(infraID, pool))
		if err != nil {
			return nil, err
		}
		// The number counts a pool's sets, so an edit follows its pool when pools are reordered.
		files = append(files, api.File{Path: FilePrefix + pool.Name + "-machineset-0.yaml", Data: data})
	}
	return files, nil
}

func master(infraID string, n int) object[machineSpec] {
	return object[machineSpec]{
		APIVersion: apiVersion,
		Kind:       "Machine",
		Metadata: meta{
			Name:      fmt.Sprintf("%s-%s-%d", infraID, api.MasterPool, n),
			Namespace: namespace,
			Labels:    labels(infraID, api.MasterPool),
		},
	}
}

func set(infraID string, pool installconfig.Pool) object[setSpec] {
	name := infraID + "-" + pool.Name
	members := labels(infraID, pool.Name)
	members[setLabel] = name
	return object[setSpec]{
		APIVersion: apiVersion,
		Kind:       "MachineSet",
		Metadata:   meta{Name: name, Namespace: namespace, Labels: map[string]string{clusterLabel: infraID}},
		Spec: setSpec{
			Replicas: &pool.Replicas,
			Selector: selector{map[string]string{clusterLabel: infraID, setLabel: name}},
			Template: template{Metadata: meta{Labels: members}},
		},
	}
}

func labels(infraID, pool string) map[string]string {
	return map[string]string{clusterLabel: infraID, roleLabel: pool, typeLabel: pool}
}

// IsFile reports whether a path is that of a file that describes machines.
func IsFile(path string) bool { return strings.HasPrefix(path, FilePrefix) }
