package asset

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// StateFile is the name of the state in a directory.
const StateFile = ".openshift_install_state.json"

// StateCopy is the last whole state once more, to go back to if StateFile is damaged.
const StateCopy = StateFile + ".backup"

// stateFormat is written whenever the state changes. Format 2 added assets that a reader
// of format 1 would not keep up to date: the defaults, and the last change to the cluster.
const stateFormat = 2

// raisedFormat is written only after Store.RaiseFormat. It adds the keys of a rotation, which a reader of format 2 would drop.
const raisedFormat = 3

// ErrState is in the chain of every error about a state file that cannot be used.
var ErrState = errors.New(StateFile)

var errDamaged = errors.New("is damaged")

// Phase is how far a directory has come. It only ever advances.
type Phase string

// The phases after the first, in which everything may still change.
const (
	// Sealed means that something was made from the assets, so none is generated again.
	Sealed Phase = "sealed"
	// Bootstrapped means that what served only to start it is gone for good.
	Bootstrapped Phase = "bootstrapped"
	// Finished means that it was also completed.
	Finished Phase = "finished"
)

var phases = []Phase{"", Sealed, Bootstrapped, Finished}

// state is the state file. Later releases read it, so a field never changes its meaning.
type state struct {
	Format int `json:"format"`
	// Checksum is that of all the other fields. A state that has not changed since format 1 has none.
	Checksum digest            `json:"checksum,omitempty"`
	Phase    Phase             `json:"phase,omitempty"`
	Assets   map[string]record `json:"assets"`
	// Pending is a redo log: Assets describes the directory as it is once these are made.
	Pending []change `json:"pending,omitempty"`
}

type record struct {
	Inputs map[string]digest     `json:"inputs,omitempty"`
	Value  json.RawMessage       `json:"value,omitempty"`
	Files  map[string]fileRecord `json:"files,omitempty"`
}

type fileRecord struct {
	// Rendered is absent for a file that the user added.
	Rendered digest `json:"rendered,omitempty"`
	// Used is the file as the last run took it: absent if the user removed it.
	Used digest `json:"used,omitempty"`
	// Data is the content behind Used, except for a stream.
	Data []byte `json:"data,omitempty"`
}

func (f fileRecord) edited() bool { return f.Used != absent && f.Used != f.Rendered }

// change replaces a file by a staged one or, without one, deletes it.
type change struct {
	Path   string `json:"path"`
	Staged string `json:"staged,omitempty"`
	// Old is what the file must still be. Anything else is the user's newer work.
	Old digest `json:"old,omitempty"`
}

func decodeState(data []byte) (state, error) {
	var keys map[string]json.RawMessage
	if err := json.Unmarshal(data, &keys); err != nil {
		return state{}, damaged("it is cut short or is not JSON")
	}
	for key := range keys {
		// That installer keys its state by Go type, as in "*installconfig.InstallConfig".
		if strings.HasPrefix(key, "*") {
			return state{}, fmt.Errorf("%w was written by Red Hat's installer, which must also be the one to destroy its cluster; "+
				"to use this installer, copy install-config.yaml to a new directory", ErrState)
		}
	}
	var s state
	err := json.Unmarshal(data, &s)
	switch {
	case s.Format > raisedFormat:
		return state{}, fmt.Errorf("%w has format %d and this installer reads format %d; use the newer installer that wrote it",
			ErrState, s.Format, raisedFormat)
	case err != nil || s.Format < 1 || s.Assets == nil:
		return state{}, damaged("it does not have the fields of a state file")
	case !slices.Contains(phases, s.Phase):
		return state{}, damaged("its phase is unknown")
	case s.Checksum != absent && s.Checksum != s.sum(), s.Checksum == absent && hasUnknown(keys):
		return state{}, damaged("it does not match its checksum")
	}
	return s, s.checkFiles()
}

// sum is taken of the fields and not of the file, so that other line ends or indentation do not count.
func (s state) sum() digest {
	s.Checksum = absent
	text, _ := json.Marshal(s) // its raw values were read or written as JSON
	return digestOf(text)
}

// hasUnknown finds the checksum under a damaged name.
func hasUnknown(keys map[string]json.RawMessage) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(keys)), func(key string) bool {
		return !slices.Contains([]string{"format", "phase", "assets", "pending"}, key)
	})
}

// checkFiles keeps a damaged state from writing wrong bytes, or from touching anything outside the directory.
func (s state) checkFiles() error {
	for _, record := range s.Assets {
		for name, file := range record.Files {
			if !inside(name) {
				return damaged("it names a file outside the directory")
			}
			if len(file.Data) > 0 && digestOf(file.Data) != file.Used {
				return damaged(fmt.Sprintf("its copy of %q does not match its digest", name))
			}
		}
	}
	for _, c := range s.Pending {
		if !inside(c.Path) || c.Staged != "" && (!inside(c.Staged) || path.Dir(c.Staged) != stagingFolder) {
			return damaged("it names a file outside the directory")
		}
	}
	return nil
}

func inside(name string) bool { return fs.ValidPath(name) && name != "." }

func damaged(how string) error {
	return fmt.Errorf("%w %w: %s. Put back a copy of it, or start again: after `destroy cluster`, which does not need it, "+
		"or in a new directory if this one has no metadata.json",
		ErrState, errDamaged, how)
}
