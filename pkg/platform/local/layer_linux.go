package local

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/installer/installer/internal/container"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/release"
)

// emptyLayer has a machine fetch the release itself.
const emptyLayer = "layer-empty"

// layers lists the folders that machines see on top of the image, with those that are partly made.
func (c cluster) layers() []string {
	// The pattern is valid, since an infra ID is a DNS label.
	layers, _ := filepath.Glob(c.path("layer*"))
	return layers
}

// releaseID is the same for releases that put the same files on machines.
func releaseID(r api.Release) string {
	var lines []string
	for _, c := range r.For(api.ForNodes, api.ForMasters) {
		lines = append(lines, c.Name+" "+c.SHA256)
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:6])
}

// findLayer names the layer of a release, and tells whether it exists.
func (c cluster) findLayer(r api.Release) (string, bool) {
	// Earlier installers made one layer, with no ID in its name. If it has no manifest, it suits any release.
	if layer := c.group().Layer(); exists(layer) {
		var held api.Release
		text, err := os.ReadFile(filepath.Join(layer, api.ReleaseDir, release.ManifestFile))
		if err != nil || json.Unmarshal(text, &held) == nil && releaseID(held) == releaseID(r) {
			return layer, true
		}
	}
	layer := c.path("layer-" + releaseID(r))
	return layer, exists(layer)
}

// nodeLayer gives the layer for a new machine, and makes it if this installer has the nodes' release.
// Otherwise the machine gets an empty one, and fetches the release from the masters.
func (c cluster) nodeLayer(ctx context.Context, spec platform.Cluster) (string, error) {
	wanted := spec.NodeRelease
	if len(wanted.Components) == 0 {
		wanted = spec.Release.Manifest()
	}
	layer, found := c.findLayer(wanted)
	switch {
	case found:
		return layer, nil
	case spec.Release == nil || releaseID(spec.Release.Manifest()) != releaseID(wanted):
		return c.path(emptyLayer), nil
	}
	return layer, shareRelease(ctx, spec.Release, layer)
}

// agentLayer makes a layer with nothing but the agent, which is all that a gateway needs after bootstrap.
func (c cluster) agentLayer(r *release.Release) (string, error) {
	agent, _ := r.Manifest().Component(api.AgentComponent)
	layer := c.path(fmt.Sprintf("layer-agent-%.12s", agent.SHA256))
	if exists(agentIn(layer)) {
		return layer, nil
	}
	if err := makeFolder(layer, api.ReleaseDir); err != nil {
		return "", err
	}
	program, err := readAgent(r)
	if err != nil {
		return "", err
	}
	return layer, renameio.WriteFile(agentIn(layer), program, 0o755, renameio.WithTempDir(layer), renameio.IgnoreUmask())
}

func readAgent(r *release.Release) ([]byte, error) {
	stored, err := r.Open(api.AgentComponent)
	if err != nil {
		return nil, err
	}
	defer func() { _ = stored.Close() }()
	return io.ReadAll(stored)
}

func agentIn(layer string) string { return filepath.Join(layer, api.ReleaseDir, api.AgentComponent) }

func (c cluster) removeUnusedLayers() error {
	machines, err := c.group().Machines()
	if err != nil {
		return err
	}
	for _, layer := range c.layers() {
		if slices.ContainsFunc(machines, func(m container.Machine) bool { return m.Layer() == layer }) {
			continue
		}
		// Under its own name, a layer must be complete.
		unused := c.path("layer.unused")
		if layer != unused {
			if err := errors.Join(os.RemoveAll(unused), os.Rename(layer, unused)); err != nil {
				return err
			}
		}
		if err := os.RemoveAll(unused); err != nil {
			return err
		}
	}
	return nil
}

// shareRelease puts the release in the machines' layer, as each would have fetched and unpacked it for itself.
// They then skip that work, and share one copy of each program in memory.
func shareRelease(ctx context.Context, r *release.Release, layer string) error {
	work := layer + ".partial"
	if err := os.RemoveAll(work); err != nil {
		return err
	}
	for _, folder := range []string{api.BinDir, api.CNIDir, api.ReleaseDir} {
		if err := makeFolder(work, folder); err != nil {
			return err
		}
	}
	if err := r.Share(ctx, work); err != nil {
		return err
	}
	return os.Rename(work, layer)
}

// makeFolder makes a machine's folder in root, open to its users whatever the installer's umask.
func makeFolder(root, folder string) error {
	err := os.MkdirAll(root+folder, 0o755)
	for ; folder != "/"; folder = filepath.Dir(folder) {
		err = errors.Join(err, os.Chmod(root+folder, 0o755))
	}
	return err
}
