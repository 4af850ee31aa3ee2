package manifests

import (
	"encoding/json"
	"path"
	"strings"

	"github.com/installer/installer/internal/input"
	"github.com/installer/installer/internal/manifestfile"
	"github.com/installer/installer/pkg/api"
)

// IsManifest reports whether a file's name is that of a manifest.
func IsManifest(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".yaml", ".yml", ".json":
		return true
	}
	return false
}

// Parse returns the objects in a YAML or JSON file, with each List taken apart.
// Its errors name the file and the line, and never quote a value.
func Parse(file api.File) ([]api.Manifest, error) {
	read, err := manifestfile.Read(file)
	return manifestfile.Manifests(read), err
}

// Document returns as JSON a file that holds one YAML or JSON document of any kind. Its errors never quote a value.
func Document(data []byte) (json.RawMessage, error) {
	document, err := input.One(data)
	return document.JSON, err
}
