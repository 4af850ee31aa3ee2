package release

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	"github.com/installer/installer/pkg/api"
)

// ManifestFile is the name of the manifest in a release folder or archive.
const ManifestFile = "release.json"

// Names and digests end up in paths, URLs and units, so only plain ones pass.
var (
	plainName   = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)
	plainDigest = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// laterComponents are those that the first release lacks. Its folders still open, and the cache makes up for them.
var laterComponents = []string{"containerd", "containerd-shim-runc-v2", "crictl"}

// readManifest reads a manifest and checks all that takes no hashing, so that
// an incomplete release is found before anything is created.
func readManifest(files fs.FS) (api.Release, error) {
	var m api.Release
	raw, err := fs.ReadFile(files, ManifestFile)
	if err != nil {
		return m, err
	}
	if err := json.Unmarshal(raw, &m); err != nil {
		return m, fmt.Errorf("%s: %w", ManifestFile, err)
	}
	for _, needed := range append(Versions(), api.Component{Name: api.AgentComponent}) {
		if _, ok := m.Component(needed.Name); !ok && needed.Addon == "" && !slices.Contains(laterComponents, needed.Name) {
			return m, fmt.Errorf("%s lacks the component %s", ManifestFile, needed.Name)
		}
	}
	taken := map[string]bool{ManifestFile: true}
	for _, c := range m.Components {
		if taken[c.File] {
			return m, fmt.Errorf("component %q: the file name %q is used twice", c.Name, c.File)
		}
		taken[c.File] = true
		if err := checkComponent(files, c); err != nil {
			return m, fmt.Errorf("component %q: %w", c.Name, err)
		}
	}
	return m, nil
}

func checkComponent(files fs.FS, c api.Component) error {
	for _, name := range []string{c.Name, c.File} {
		if !plainName.MatchString(name) {
			return fmt.Errorf("%q is not a plain file name", name)
		}
	}
	if !plainDigest.MatchString(c.SHA256) {
		return fmt.Errorf("%q is not a SHA-256 digest in lower-case hex", c.SHA256)
	}
	info, err := fs.Stat(files, c.File)
	if err != nil {
		return err
	}
	if info.Size() != c.Size {
		return fmt.Errorf("%s has %d bytes, not %d", c.File, info.Size(), c.Size)
	}
	return nil
}
