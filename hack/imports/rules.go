package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	module = "github.com/installer/installer/"
	// platformsRow stands in layers for every folder in pkg/platform but internal.
	platformsRow = "pkg/platform/*"
)

// layers is the layout table. A package may import from its own row and from the rows below.
var layers = [][]string{
	{"test", "hack"},
	{"cmd"},
	{"pkg/install", "pkg/wizard"},
	{platformsRow},
	{"pkg/platform"},
	{"pkg/terraform", "pkg/agent"},
	{"pkg/ignition", "pkg/manifests", "pkg/machines"},
	{"pkg/asset", "pkg/installconfig", "pkg/pki", "pkg/release", "pkg/api", "internal"},
	{"data", "images"},
}

// platformOnly gives the platform that alone may import a library or a folder of data.
var platformOnly = map[string]string{
	"github.com/aws":                     "aws",
	"github.com/gophercloud":             "openstack",
	"github.com/digitalocean/go-libvirt": "libvirt",
	"golang.org/x/oauth2/google":         "gcp",
	"github.com/digitalocean/godo":       "digitalocean",
	"libvirt.org":                        "libvirt",
	module + "data/none":                 "none",
}

func within(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

// platformOf returns the name of the platform that an import path belongs to, or "".
func platformOf(path string) string {
	for _, parent := range []string{"pkg/platform/", "data/terraform/"} {
		rest, inside := strings.CutPrefix(path, module+parent)
		if name, _, _ := strings.Cut(rest, "/"); inside && name != "internal" {
			return name
		}
	}
	for folder, name := range platformOnly {
		if within(path, folder) {
			return name
		}
	}
	return ""
}

func layerOf(path string) (int, error) {
	path = strings.TrimPrefix(path, module)
	if within(path, "pkg/platform") && platformOf(module+path) != "" {
		path = platformsRow
	}
	for i, row := range layers {
		if slices.ContainsFunc(row, func(folder string) bool { return within(path, folder) }) {
			return i, nil
		}
	}
	return 0, fmt.Errorf("%s is not in the layout; add it to hack/imports and to docs/architecture.md", path)
}

// check judges one import.
func check(importer, imported string) error {
	from, err := layerOf(importer)
	if err != nil {
		return err
	}
	wiring := slices.ContainsFunc([]string{"cmd", "hack", "test"}, func(folder string) bool { return within(importer, module+folder) })
	switch own, other := platformOf(importer), platformOf(imported); {
	case other == "" || other == own || wiring:
	case own != "":
		return errors.New("no platform imports another")
	default:
		return errors.New("only the schema and cmd/ know platforms by name")
	}
	if !strings.HasPrefix(imported, module) {
		return nil
	}
	to, err := layerOf(imported)
	if err == nil && to < from {
		return errors.New("imports must point down the layout table")
	}
	return err
}
