package converge

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/installer/installer/internal/versions"
	"github.com/installer/installer/pkg/api"
)

const kubeletDir = "/var/lib/kubelet"

// assignmentFiles hold kubelet's CPU and memory assignments. It does not start with those of another policy.
var assignmentFiles = []string{kubeletDir + "/cpu_manager_state", kubeletDir + "/memory_manager_state"}

// kubeletSettings are the fields of a KubeletConfiguration that can hurt running pods.
type kubeletSettings struct {
	CPUManagerPolicy        string            `json:"cpuManagerPolicy"`
	CPUManagerPolicyOptions map[string]string `json:"cpuManagerPolicyOptions"`
	ReservedSystemCPUs      string            `json:"reservedSystemCPUs"`
	MemoryManagerPolicy     string            `json:"memoryManagerPolicy"`
	ReservedMemory          json.RawMessage   `json:"reservedMemory"`
	TopologyManagerPolicy   string            `json:"topologyManagerPolicy"`
	MaxPods                 int               `json:"maxPods"`
	KubeReserved            map[string]string `json:"kubeReserved"`
	SystemReserved          map[string]string `json:"systemReserved"`
}

func (l layout) kubeletSettings() kubeletSettings {
	settings := kubeletSettings{CPUManagerPolicy: "none", MemoryManagerPolicy: "None", TopologyManagerPolicy: "none", MaxPods: 110}
	for _, name := range l.within(api.ConfigDir + "/kubelet.d") {
		if path.Ext(name) == ".conf" {
			_ = yaml.Unmarshal([]byte(l.text(name)), &settings) // kubelet has the better words for a wrong file
		}
	}
	return settings
}

// drainReason says why pods must leave before kubelet gets the new settings, and whether its assignments must go too.
func (n Node) drainReason(from, to layout) (reason string, reset bool) {
	old, next := from.kubeletSettings(), to.kubeletSettings()
	var changed, larger []string
	note := func(list *[]string, field string, differs bool) {
		if differs {
			*list = append(*list, field)
		}
	}
	note(&larger, "kubeReserved", grows(old.KubeReserved, next.KubeReserved))
	note(&larger, "systemReserved", grows(old.SystemReserved, next.SystemReserved) || to.agent.Reserve && !from.agent.Reserve)
	note(&changed, "cpuManagerPolicy", old.CPUManagerPolicy != next.CPUManagerPolicy)
	note(&changed, "cpuManagerPolicyOptions", !reflect.DeepEqual(old.CPUManagerPolicyOptions, next.CPUManagerPolicyOptions))
	note(&changed, "reservedSystemCPUs", old.ReservedSystemCPUs != next.ReservedSystemCPUs)
	note(&changed, "memoryManagerPolicy", old.MemoryManagerPolicy != next.MemoryManagerPolicy)
	note(&changed, "reservedMemory", string(old.ReservedMemory) != string(next.ReservedMemory))
	note(&changed, "topologyManagerPolicy", old.TopologyManagerPolicy != next.TopologyManagerPolicy)
	note(&changed, "reserved CPUs", next.CPUManagerPolicy != "none" &&
		(old.KubeReserved["cpu"] != next.KubeReserved["cpu"] || old.SystemReserved["cpu"] != next.SystemReserved["cpu"]))
	before, _ := from.agent.Release.Component("kubelet")
	after, _ := to.agent.Release.Component("kubelet")
	pods, _ := os.ReadDir(n.path(kubeletDir + "/pods")) // a node may have none yet
	switch {
	case changed != nil:
		return "kubelet's " + strings.Join(changed, " and ") + " changes", true
	case versions.MinorOf(before.Version) != versions.MinorOf(after.Version):
		return "kubelet moves to " + versions.MinorOf(after.Version), false
	case larger != nil:
		return "kubelet's " + strings.Join(larger, " and ") + " grows", false
	case next.MaxPods < old.MaxPods && next.MaxPods < len(pods):
		return fmt.Sprintf("it has %d pods, and maxPods becomes %d", len(pods), next.MaxPods), false
	}
	return "", false
}

func grows(old, next map[string]string) bool {
	for name, value := range next {
		before, _ := resource.ParseQuantity(old[name]) // none is zero
		if after, err := resource.ParseQuantity(value); err == nil && after.Cmp(before) > 0 {
			return true
		}
	}
	return false
}
