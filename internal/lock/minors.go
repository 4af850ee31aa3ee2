package lock

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/installer/installer/internal/versions"
)

// KubernetesGroup is the group of Kubernetes' own programs.
const KubernetesGroup = "kubernetes"

// Minor is a Kubernetes minor, and the versions that go with it.
type Minor struct {
	// SupportEnds is the date of its makers' last patch.
	SupportEnds string `json:"supportEnds"`
	// Versions is indexed by Pin.Group.
	Versions map[string]string `json:"versions"`
	// NewKubeletFields are the fields of a KubeletConfiguration that the minor before it lacks.
	NewKubeletFields []string `json:"newKubeletFields,omitempty"`
}

// Kubernetes is the pinned version, such as "1.34.3".
func (m Minor) Kubernetes() string { return m.Versions[KubernetesGroup] }

// Name is the minor alone, such as "1.34".
func (m Minor) Name() string { return versions.MinorOf(m.Kubernetes()) }

// Supported reports whether the minor still gets patches.
func (m Minor) Supported(now time.Time) bool { return now.Format(time.DateOnly) <= m.SupportEnds }

// Minor finds a minor by its name.
func (f File) Minor(name string) (Minor, error) {
	var names []string
	for _, m := range f.Minors {
		if m.Name() == name {
			return m, nil
		}
		names = append(names, m.Name())
	}
	return Minor{}, fmt.Errorf("this installer has no Kubernetes %s; it has %s", name, strings.Join(names, ", "))
}

// Pins lists the components that go with a minor.
func (f File) Pins(m Minor) (pins []Pin) {
	for _, pin := range f.Components {
		group := cmp.Or(pin.Group, pin.Name)
		if version, varies := m.Versions[group]; varies && version != pin.Version {
			continue
		}
		if pin.Go != nil {
			pin.Go = new(*pin.Go)
			pin.Go.Linker = linkerFlags(f.Stamps[group], pin.Version)
		}
		pins = append(pins, pin)
	}
	return pins
}

func linkerFlags(stamps map[string]string, version string) (flags []string) {
	major, minor, _ := strings.Cut(versions.MinorOf(version), ".")
	values := strings.NewReplacer("{version}", version, "{major}", major, "{minor}", minor)
	for _, variable := range slices.Sorted(maps.Keys(stamps)) {
		flags = append(flags, "-X", variable+"="+values.Replace(stamps[variable]))
	}
	return flags
}
