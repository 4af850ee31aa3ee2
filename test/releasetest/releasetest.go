// Package releasetest writes a stand-in release, for tests that run none of its programs.
package releasetest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/release"
)

// Write makes dir a valid release folder with every component. Each unpacks to
// a shell script that prints the component's name.
func Write(dir string) error { return WriteMinor(dir, lock.Embedded().Default) }

// WriteMinor is Write for a Kubernetes minor.
func WriteMinor(dir, name string) error {
	minor, err := lock.Embedded().Minor(name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	compressor, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(zstd.MinWindowSize))
	if err != nil {
		return err
	}
	agent := api.Component{Name: api.AgentComponent, Version: "test", Kind: api.KindProgram, For: api.ForNodes, File: api.AgentComponent}
	components := []api.Component{agent}
	for _, pin := range lock.Embedded().Pins(minor) {
		components = append(components, pin.Component())
	}
	var manifest api.Release
	for _, c := range components {
		stored := fmt.Appendf(nil, "#!/bin/sh\necho %s\n", c.Name)
		if c.Version == minor.Kubernetes() && name != lock.Embedded().Default {
			stored = fmt.Appendf(stored, "# %s\n", c.Version)
		}
		if c != agent {
			stored = compressor.EncodeAll(stored, nil)
		}
		if err := os.WriteFile(filepath.Join(dir, c.File), stored, 0o644); err != nil {
			return err
		}
		c.Size, c.SHA256 = int64(len(stored)), fmt.Sprintf("%x", sha256.Sum256(stored))
		manifest.Components = append(manifest.Components, c)
	}
	kubelet, _ := manifest.Component("kubelet")
	manifest.Version = kubelet.Version

	raw, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, release.ManifestFile), raw, 0o644)
}
