// Package lock reads the lock file, which pins the inputs of a release.
package lock

import (
	"fmt"

	"sigs.k8s.io/yaml"

	data "github.com/installer/installer/data/release"
	"github.com/installer/installer/pkg/api"
)

// File is the lock file.
type File struct {
	// Version is the Kubernetes version.
	Version    string `json:"version"`
	Components []Pin  `json:"components"`
}

// Pin says where one component comes from: Go, or else Conda or Downloads.
type Pin struct {
	Name    string       `json:"name"`
	Version string       `json:"version"`
	Kind    api.Kind     `json:"kind"`
	For     api.Audience `json:"for"`
	// User is the "uid:gid" that an image runs as.
	User  string `json:"user,omitempty"`
	Go    *Go    `json:"go,omitempty"`
	Conda *Conda `json:"conda,omitempty"`
	// Downloads is keyed by "os/arch".
	Downloads map[string]Download `json:"downloads,omitempty"`
}

// Go is a main package in one of the embedded modules.
type Go struct {
	Module  string `json:"module"`
	Package string `json:"package"`
}

// Conda is a linux/amd64 package of conda-forge.
type Conda struct {
	Package string `json:"package"`
	Build   string `json:"build"`
	// SHA256 is that of the program, not of the package.
	SHA256 string `json:"sha256"`
}

// Download is a program as its makers publish it.
type Download struct {
	URL    string `json:"url"`
	SHA256 string `json:"sha256"`
}

// Embedded returns the lock file that this binary was built with.
func Embedded() File {
	var f File
	if err := yaml.UnmarshalStrict(data.Lock, &f); err != nil {
		panic(fmt.Sprintf("the embedded lock file is invalid: %v", err))
	}
	return f
}

// Component describes what the pin assembles to, but for its size and digest.
func (p Pin) Component() api.Component {
	c := api.Component{Name: p.Name, Version: p.Version, Kind: p.Kind, For: p.For, File: p.Name + ".zst"}
	if p.Kind == api.KindImage {
		c.Image = "localhost/openshift-install/" + p.Name + ":" + p.Version
	}
	return c
}
