// Package converge applies revisions to a running node, and goes back when the node's probes fail.
package converge

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"syscall"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/components"
	"github.com/installer/installer/pkg/api"
)

const (
	recordFile   = revision.StateDir + "/record.json"
	revisionsDir = revision.StateDir + "/revisions"
	// savedDir holds copies of files by digest, and sourcesDir the remote files of snippets.
	savedDir   = revision.StateDir + "/saved"
	sourcesDir = revision.StateDir + "/sources"
	// publishedFile lists, on a master, the components that new workers will ask for.
	publishedFile = revision.StateDir + "/published.json"
)

// Node is the machine that revisions are applied to.
type Node struct {
	Log logrus.FieldLogger
	// root is put before every path, and afterStep runs after every change to a file. Only tests set them.
	root      string
	afterStep func()
}

func (n Node) path(name string) string { return filepath.Join(n.root, name) }

// Store is the node's copy of the release.
func (n Node) Store() components.Store {
	return components.Store{
		Log:     n.Log,
		Dir:     n.path(api.ReleaseDir),
		Folders: map[api.Kind]string{api.KindProgram: n.path(api.BinDir), api.KindCNI: n.path(api.CNIDir)},
	}
}

// record is what a node knows of its revisions. One rename replaces it, and that rename is what commits a revision.
// The agents before and after an upgrade both read it, so a field never changes its meaning.
type record struct {
	Current  string   `json:"current"`
	Previous string   `json:"previous,omitempty"`
	Staged   []string `json:"staged,omitempty"`
	// Serial is that of the last order, and SerialBefore that of the one before.
	Serial       int64 `json:"serial,omitempty"`
	SerialBefore int64 `json:"serialBefore,omitempty"`
	// Originals are what was at each path before a revision first changed it in place.
	Originals map[string]item `json:"originals,omitempty"`
	// Sysctls are likewise the kernel's settings.
	Sysctls map[string]string `json:"sysctls,omitempty"`
	Attempt revision.Attempt  `json:"attempt,omitzero"`
	// Adopted is the revision that the node had before it got the node API.
	Adopted string `json:"adopted,omitempty"`
	// Replaced has, for each component that was ever replaced, the one before. A rollback needs those.
	Replaced map[string]api.Component `json:"replaced,omitempty"`
	// CutShort is the last revision that a restart of the node ended.
	CutShort string `json:"cutShort,omitempty"`
	// Undo is set from before the attempt's first change until it ends.
	Undo *undo `json:"undo,omitempty"`
}

// undo is all that going back needs.
type undo struct {
	// Items are the paths as they were, in the order in which they change.
	Items []item `json:"items,omitempty"`
	// Stop are the units that the attempt stops or restarts, and Start those of them that were running.
	Stop  []string `json:"stop,omitempty"`
	Start []string `json:"start,omitempty"`
	// ResetKubelet means that kubelet's saved CPU and memory assignments suit only one of the two revisions.
	ResetKubelet bool `json:"resetKubelet,omitempty"`
	// Sysctls are the kernel's settings as they were.
	Sysctls map[string]string `json:"sysctls,omitempty"`
	// Cause is why the node is going back.
	Cause string `json:"cause,omitempty"`
}

func (r record) applying() bool { return r.Attempt.Number > 0 && !r.Attempt.Done }

func (n Node) record() (record, error) {
	var r record
	text, err := os.ReadFile(n.path(recordFile))
	if err == nil {
		err = json.Unmarshal(text, &r)
		return r, err
	} else if !errors.Is(err, fs.ErrNotExist) {
		return r, err
	}
	first, err := os.ReadFile(n.path(revision.FirstFile))
	if err != nil {
		return r, fmt.Errorf("this machine does not know its revision; replace it: %w", err)
	}
	return record{Current: revision.Revision(first).ID()}, nil
}

// update changes the record under a lock, since the agent, the node API and an attempt are three processes.
func (n Node) update(change func(*record) error) error {
	lock, err := os.Open(n.path(revision.StateDir))
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	before, err := n.record()
	if err != nil {
		return err
	}
	r, err := n.record()
	if err != nil {
		return err
	}
	if err := change(&r); err != nil || reflect.DeepEqual(r, before) {
		return err
	}
	return n.saveRecord(r)
}

func (n Node) saveRecord(r record) error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return n.writeState(recordFile, text)
}

func (n Node) writeState(name string, content []byte) error {
	return n.writeStateFrom(name, bytes.NewReader(content))
}

func revisionFile(id string) string { return filepath.Join(revisionsDir, filepath.Base(id)+".ign") }

func (n Node) load(id string) (revision.Revision, error) {
	for _, name := range []string{revisionFile(id), revision.FirstFile} {
		if text, err := os.ReadFile(n.path(name)); err == nil && revision.Revision(text).ID() == id {
			return text, nil
		}
	}
	return nil, fmt.Errorf("revision %s is not staged on this node", id)
}
