// Package assemble makes the components that a lock file pins, and keeps them
// in a cache.
package assemble

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/sirupsen/logrus"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/pkg/api"
)

// format is part of every key. Raise it when the same inputs come to be built,
// wrapped or compressed differently.
const format = 1

// Cache is a release whose components are all in the cache.
type Cache struct {
	manifest api.Release
	entries  map[string]entry // by component name
}

// entry is a stored file and the record of its digest. The record is written
// last, so an entry that has one is complete.
type entry struct {
	file   string
	record string
}

// job is a pinned component and its place in the cache.
type job struct {
	lock.Pin
	entry
	// tofu is the path of OpenTofu, for a provider.
	tofu string
}

// Open assembles into dir whatever it lacks of the pins. The agent, if it is asked for, is
// served from where it is, so that each new build of it does not leave a copy behind.
// A pin that is Optional is left out unless dir has it.
func Open(ctx context.Context, log logrus.FieldLogger, dir string, pins []lock.Pin, agentPath string) (*Cache, error) {
	if err := makeCache(dir); err != nil {
		return nil, err
	}
	cache := &Cache{entries: map[string]entry{}}
	if agentPath != "" {
		agent, agentEntry, err := recordAgent(dir, agentPath)
		if err != nil {
			return nil, err
		}
		cache.add(agent, agentEntry)
	}
	var jobs []job
	for _, pin := range pins {
		j, err := newJob(dir, pin)
		if err != nil {
			return nil, err
		}
		if _, cached := j.load(); cached || !pin.Optional {
			jobs = append(jobs, j)
		}
	}
	if err := assemble(ctx, log, dir, jobs); err != nil {
		return nil, err
	}
	for _, j := range jobs {
		c, ok := j.load()
		if !ok {
			return nil, fmt.Errorf("release component %s was just removed from the cache; run the command again", j.Name)
		}
		cache.add(c, j.entry)
	}
	return cache, nil
}

func makeCache(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("making the release cache: %w; set HOME to a folder that you can write to", err)
	}
	return nil
}

func (c *Cache) add(component api.Component, e entry) {
	c.manifest.Components = append(c.manifest.Components, component)
	c.entries[component.Name] = e
}

// Manifest lists the components.
func (c *Cache) Manifest() api.Release {
	return c.manifest
}

// Open returns a component's stored file, unchecked.
func (c *Cache) Open(component api.Component) (io.ReadCloser, error) {
	return os.Open(c.entries[component.Name].file)
}

// Reject drops a damaged component, and returns what the user should do.
func (c *Cache) Reject(component api.Component) string {
	record := c.entries[component.Name].record
	if err := os.RemoveAll(record); err != nil {
		return "remove " + record + " and run the command again"
	}
	return "it has been dropped from the cache, so run the command again"
}

// Close does nothing: a cache holds no file open.
func (*Cache) Close() error {
	return nil
}

// newJob keys a pin by all that it is made from. The key covers both Conda and
// Downloads, so that a change of PATH, as under sudo, does not change the release.
func newJob(dir string, pin lock.Pin) (job, error) {
	inputs := struct {
		Format   int
		Platform string
		Pin      lock.Pin
		Module   []moduleFile
	}{Format: format, Platform: platformOf(pin), Pin: pin}
	if pin.Go != nil {
		var err error
		if inputs.Module, err = readModule(pin.Go.Module); err != nil {
			return job{}, err
		}
	}
	encoded, err := json.Marshal(inputs)
	if err != nil {
		return job{}, err
	}
	stem := entryStem(dir, pin.Name, encoded)
	return job{Pin: pin, entry: entry{file: stem + ".zst", record: stem + ".json"}}, nil
}

func entryStem(dir, name string, inputs []byte) string {
	return filepath.Join(dir, fmt.Sprintf("%s-%.8x", name, sha256.Sum256(inputs)))
}

// load returns the entry's component, if the entry is complete.
func (e entry) load() (c api.Component, ok bool) {
	raw, err := os.ReadFile(e.record)
	if err != nil || json.Unmarshal(raw, &c) != nil || len(c.SHA256) != 2*sha256.Size {
		return c, false
	}
	var info fs.FileInfo
	if info, err = os.Stat(e.file); err != nil {
		return c, false
	}
	return c, info.Size() == c.Size
}

// seal completes the entry by recording the size and digest of its file.
func (e entry) seal(c api.Component) (api.Component, error) {
	var err error
	if c.SHA256, c.Size, err = digestFile(e.file); err != nil {
		return c, err
	}
	raw, err := json.Marshal(c)
	if err != nil {
		return c, err
	}
	return c, renameio.WriteFile(e.record, raw, 0o644, renameio.WithTempDir(filepath.Dir(e.record)))
}
