package main

import (
	"archive/zip"
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/google/renameio/v2"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/release"
)

// checkInstaller refuses an installer that is packed already, or that is for
// another kind of host than the programs that are assembled here.
func checkInstaller(path string) error {
	build, err := buildinfo.ReadFile(path)
	if err != nil {
		return fmt.Errorf("%w; give the output of `go build ./cmd/openshift-install`", err)
	}
	for _, s := range build.Settings {
		if s.Key == "GOOS" && s.Value != runtime.GOOS || s.Key == "GOARCH" && s.Value != runtime.GOARCH {
			return fmt.Errorf("%s is built with %s=%s; pack it on the kind of host that it is for", path, s.Key, s.Value)
		}
	}
	if archive, err := zip.OpenReader(path); err == nil {
		_ = archive.Close()
		return fmt.Errorf("%s already carries a release; give the output of `go build ./cmd/openshift-install`", path)
	}
	return nil
}

// source is a release, or a smaller copy of one.
type source interface {
	Manifest() api.Release
	Open(name string) (io.ReadCloser, error)
}

// pack replaces output with the installer followed by a release archive. agentMethod is the zip method of the agent.
// The other components are compressed already, so they are stored as they are.
func pack(output, installer string, r source, agentMethod uint16) error {
	plain, err := os.Open(installer)
	if err != nil {
		return err
	}
	defer func() { _ = plain.Close() }()
	dir := filepath.Dir(output)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	packed, err := renameio.NewPendingFile(output, renameio.WithTempDir(dir), renameio.WithPermissions(0o755))
	if err != nil {
		return err
	}
	defer func() { _ = packed.Cleanup() }()

	offset, err := io.Copy(packed, plain)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(packed)
	archive.SetOffset(offset)
	if err := writeRelease(archive, r, agentMethod); err != nil {
		return err
	}
	return packed.CloseAtomicallyReplace()
}

func writeRelease(archive *zip.Writer, r source, agentMethod uint16) error {
	for _, c := range r.Manifest().Components {
		method := zip.Store
		if c.Name == api.AgentComponent {
			method = agentMethod
		}
		if err := writeComponent(archive, r, c, method); err != nil {
			return err
		}
	}
	w, err := archive.CreateHeader(&zip.FileHeader{Name: release.ManifestFile})
	if err != nil {
		return err
	}
	if err := json.NewEncoder(w).Encode(r.Manifest()); err != nil {
		return err
	}
	return archive.Close()
}

func writeComponent(archive *zip.Writer, r source, c api.Component, method uint16) error {
	stored, err := r.Open(c.Name)
	if err != nil {
		return err
	}
	defer func() { _ = stored.Close() }()
	w, err := archive.CreateHeader(&zip.FileHeader{Name: c.File, Method: method})
	if err != nil {
		return err
	}
	_, err = io.Copy(w, stored)
	return err
}
