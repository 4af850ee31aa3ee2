package api

import "slices"

// AgentComponent is the one component that is stored uncompressed: a machine
// fetches it with curl, and it then fetches and unpacks the others.
const AgentComponent = "cluster-agent"

// Release lists what an assembled release holds, by digest.
type Release struct {
	// Version is the Kubernetes version, without a leading "v".
	Version    string      `json:"version"`
	Components []Component `json:"components"`
}

// Component is one file of a release.
type Component struct {
	// Name is also the name of the unpacked file.
	Name    string   `json:"name"`
	Version string   `json:"version"`
	Kind    Kind     `json:"kind"`
	For     Audience `json:"for"`
	// Addon is set on a component that only this add-on needs.
	Addon string `json:"addon,omitempty"`
	// Emulates is set on a part of the control plane that is to behave as this earlier minor, such as "1.34".
	Emulates string `json:"emulates,omitempty"`
	// Image is the reference under which a KindImage archive imports.
	Image string `json:"image,omitempty"`
	// File is the stored file's name; it ends in ".zst" when it is compressed.
	File string `json:"file"`
	// Size and SHA256 describe the stored file.
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// Kind says what an unpacked component is.
type Kind string

// The kinds of component.
const (
	KindProgram Kind = "program"
	KindCNI     Kind = "cni"
	KindImage   Kind = "image"
	// KindTool is OpenTofu or one of its providers.
	KindTool Kind = "tool"
)

// Audience says where a component runs.
type Audience string

// The audiences of a component.
const (
	ForHost    Audience = "host"
	ForNodes   Audience = "nodes"
	ForMasters Audience = "masters"
)

// For returns the components meant for any of the audiences.
func (r Release) For(audiences ...Audience) []Component {
	var found []Component
	for _, c := range r.Components {
		if slices.Contains(audiences, c.For) {
			found = append(found, c)
		}
	}
	return found
}

// Component finds a component by name.
func (r Release) Component(name string) (Component, bool) {
	i := slices.IndexFunc(r.Components, func(c Component) bool { return c.Name == name })
	if i < 0 {
		return Component{}, false
	}
	return r.Components[i], true
}
