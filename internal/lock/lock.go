// Package lock reads the lock file, which pins the inputs of a release.
package lock

import (
	"fmt"
	"slices"
	"sync"

	"sigs.k8s.io/yaml"

	data "github.com/installer/installer/data/release"
	"github.com/installer/installer/internal/addon"
	"github.com/installer/installer/pkg/api"
)

// File is the lock file.
type File struct {
	// Default is the minor of a new directory, unless the installer carries another.
	Default string `json:"default"`
	// Minors has the oldest first.
	Minors []Minor `json:"minors"`
	// LaterKubeletFields are the fields of a KubeletConfiguration that the installer's library has and every minor lacks.
	LaterKubeletFields []string `json:"laterKubeletFields"`
	// Stamps has, for each group, the values of the linker's -X flags.
	Stamps     map[string]map[string]string `json:"stamps"`
	Components []Pin                        `json:"components"`
	Tools      []Pin                        `json:"tools"`
}

// Tool finds a tool by name.
func (f File) Tool(name string) (Pin, bool) {
	i := slices.IndexFunc(f.Tools, func(p Pin) bool { return p.Name == name })
	if i < 0 {
		return Pin{}, false
	}
	return f.Tools[i], true
}

// Provider finds a platform's Terraform provider.
func (f File) Provider(platform string) (Pin, bool) {
	if i := slices.IndexFunc(f.Tools, func(p Pin) bool { return p.Platform == platform }); i >= 0 {
		return f.Tools[i], true
	}
	return f.Tool("terraform-provider-" + platform)
}

// ToolsAddon is asked for, like an add-on, by one who packs the tools. No install-config can name it.
const ToolsAddon = "opentofu"

// PackedTools describes the tools as components, which are compressed.
func (f File) PackedTools() []Pin {
	var pins []Pin
	for _, pin := range f.Tools {
		pin.Kind, pin.Addon, pin.Strip = api.KindProgram, ToolsAddon, pin.Conda != nil
		pins = append(pins, pin)
	}
	return pins
}

// Pin says where one component comes from: Go, or else Conda or Downloads.
type Pin struct {
	Name    string       `json:"name"`
	Version string       `json:"version"`
	Kind    api.Kind     `json:"kind"`
	For     api.Audience `json:"for"`
	// Group names the column of the minors' table that has the pin's version. The default is Name.
	Group string `json:"group,omitempty"`
	// Addon is set on a component that only this add-on needs.
	Addon string `json:"addon,omitempty"`
	// Strip leaves out the symbols of a program that comes with them.
	Strip bool `json:"strip,omitempty"`
	// User is the "uid:gid" that an image runs as.
	User  string `json:"user,omitempty"`
	Go    *Go    `json:"go,omitempty"`
	Conda *Conda `json:"conda,omitempty"`
	// Downloads is keyed by "os/arch".
	Downloads map[string]Download `json:"downloads,omitempty"`
	// Provider is a Terraform provider's "namespace/type" in OpenTofu's registry, which takes the place of Downloads.
	Provider string `json:"provider,omitempty"`
	// Platform is the one that uses a provider of another name.
	Platform string `json:"platform,omitempty"`
	// Optional is set by a caller that can do without the component.
	Optional bool `json:"-"`
}

// ProviderAddress is the provider's full name.
func (p Pin) ProviderAddress() string { return "registry.opentofu.org/" + p.Provider }

// Go is a main package in one of the embedded modules.
type Go struct {
	Module  string `json:"module"`
	Package string `json:"package"`
	// Linker holds the flags that Stamps gives the pin.
	Linker []string `json:"linker,omitempty"`
	// Tags are build tags, with commas between them. The pins of one module have the same.
	Tags string `json:"tags,omitempty"`
	Page *Page  `json:"page,omitempty"`
}

// Page is the web page of an image's program, which pnpm builds from the lock file in its Go module.
type Page struct {
	// Source is a Go module, and Folder the pnpm workspace in it.
	Source string `json:"source"`
	Folder string `json:"folder"`
	PNPM   string `json:"pnpm"`
	Script string `json:"script"`
	// Output is the folder that the script makes. The image has it at its root.
	Output string `json:"output"`
}

// Conda is a linux/amd64 package of conda-forge.
type Conda struct {
	Package string `json:"package"`
	Build   string `json:"build"`
	// Path is where the package has the program, if not in bin.
	Path string `json:"path,omitempty"`
	// SHA256 is that of the program, not of the package.
	SHA256 string `json:"sha256"`
}

// Download is a program, or a .zip or .tar.gz archive of it, as its makers publish it.
type Download struct {
	URL    string `json:"url"`
	SHA256 string `json:"sha256,omitempty"`
	// Sums, in place of SHA256, is the URL of the makers' digest, or of their list of digests.
	Sums string `json:"sums,omitempty"`
}

// Embedded returns the lock file that this binary was built with. Callers share it, and must not change it.
var Embedded = sync.OnceValue(func() File {
	var f File
	if err := yaml.UnmarshalStrict(data.Lock, &f); err != nil {
		panic(fmt.Sprintf("the embedded lock file is invalid: %v", err))
	}
	for _, a := range addon.All() {
		var pins []Pin
		if err := yaml.UnmarshalStrict(a.Components(), &pins); err != nil {
			panic(fmt.Sprintf("the components of the add-on %s are invalid: %v", a.Name, err))
		}
		for _, pin := range pins {
			pin.Addon = a.Name
			f.Components = append(f.Components, pin)
		}
	}
	return f
})

// Component describes what the pin assembles to, but for its size and digest.
func (p Pin) Component() api.Component {
	c := api.Component{Name: p.Name, Version: p.Version, Kind: p.Kind, For: p.For, Addon: p.Addon, File: p.Name + ".zst"}
	if p.Kind == api.KindImage {
		c.Image = "localhost/openshift-install/" + p.Name + ":" + p.Version
	}
	return c
}
