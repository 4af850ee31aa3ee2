package asset

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"sync"

	"github.com/kballard/go-shellquote"

	"github.com/installer/installer/internal/input"
	"github.com/installer/installer/pkg/api"
)

// Store is the state of a directory.
type Store struct {
	dir   Dir
	state state
	// saved is the state file as it lies on disk, nil if there is none.
	saved []byte

	mu      sync.Mutex
	digests map[string]digest
}

// Empty returns the store of a directory as if it had no state file.
func Empty(dir Dir) *Store {
	return &Store{dir: dir, state: state{Format: stateFormat, Assets: map[string]record{}}}
}

// Read returns a directory's store for looking at. It needs no lock.
func Read(dir Dir) (*Store, error) {
	s := Empty(dir)
	var err error
	switch s.state, s.saved, err = readState(dir, StateFile); {
	case errors.Is(err, fs.ErrNotExist):
		return Empty(dir), nil
	case errors.Is(err, errDamaged):
		if _, _, unusable := readState(dir, StateCopy); unusable == nil {
			return nil, fmt.Errorf("%w.\nThe installer has kept an intact copy. To go back to it, run: %s", err, shellquote.Join("cp", dir.Join(StateCopy), dir.Join(StateFile)))
		}
		return nil, err
	case err != nil:
		return nil, err
	}
	return s, nil
}

// readState has no limit on size, since the state holds a copy of every manifest.
func readState(dir Dir, name string) (state, []byte, error) {
	file, err := input.Open(dir.Join(name))
	if input.Refused(err) {
		return state{}, nil, damaged(input.ErrNotFile.Error())
	} else if err != nil {
		return state{}, nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	if err != nil {
		return state{}, nil, err
	}
	decoded, err := decodeState(data)
	return decoded, data, err
}

// Open returns a directory's store for changing, and completes a commit that
// was cut short. The caller holds the directory's lock until it calls Close.
func Open(dir Dir) (*Store, error) {
	s, err := Read(dir)
	if err != nil {
		return nil, err
	}
	return s, s.applyPending()
}

// Close drops what was staged and not committed.
func (s *Store) Close() {
	if len(s.state.Pending) == 0 {
		_ = os.RemoveAll(s.dir.Join(stagingFolder)) // the next run tries again
	}
}

// Exists reports whether the directory has a state file.
func (s *Store) Exists() bool { return s.saved != nil }

// Has reports whether an asset was ever committed.
func (s *Store) Has(id string) bool {
	_, ok := s.state.Assets[id]
	return ok
}

// Sealed reports whether the store has reached the phase Sealed.
func (s *Store) Sealed() bool { return s.state.Phase != "" }

// Finished reports whether the store has reached the phase Finished.
func (s *Store) Finished() bool { return s.state.Phase == Finished }

// Reached reports whether the store is in a phase, or past it.
func (s *Store) Reached(phase Phase) bool {
	return slices.Index(phases, s.state.Phase) >= slices.Index(phases, phase)
}

// Advance records a phase, unless the store is past it.
func (s *Store) Advance(phase Phase) error {
	if s.Reached(phase) {
		return nil
	}
	next := s.state
	next.Phase = phase
	return s.save(next)
}

// RaiseFormat has the next write give the state the newest format, which earlier installers refuse.
func (s *Store) RaiseFormat() { s.state.Format = raisedFormat }

// Recall returns the stored value of an asset, or the zero T if there is none.
func Recall[T any](s *Store, id string) (T, error) {
	var value T
	if stored := s.state.Assets[id].Value; stored != nil && json.Unmarshal(stored, &value) != nil {
		return value, damaged(fmt.Sprintf("its %s cannot be read", id))
	}
	return value, nil
}

// Remember stores a value at once, under an ID that no asset has. Recall reads it.
func Remember[T any](s *Store, id string, value T) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	next := s.state
	next.Assets = maps.Clone(next.Assets)
	next.Assets[id] = record{Value: encoded}
	return s.save(next)
}

// LastUsed returns a small file as the last run took it, or nil.
func (s *Store) LastUsed(id, name string) []byte { return s.state.Assets[id].Files[name].Data }

// LastFiles returns an asset's small files as the last run took them, sorted by path.
func (s *Store) LastFiles(id string) []api.File {
	var files []api.File
	recorded := s.state.Assets[id].Files
	for _, name := range slices.Sorted(maps.Keys(recorded)) {
		if recorded[name].Used != absent {
			files = append(files, api.File{Path: name, Data: recorded[name].Data})
		}
	}
	return files
}

// Amend gives a generated file of a sealed store a content that was not known before. An edited file stays as it is.
func (s *Store) Amend(id, name string, data []byte) error {
	old, sum := s.state.Assets[id].Files[name], digestOf(data)
	current, err := s.dir.digest(name)
	if err != nil || current != old.Rendered || current == sum {
		return err
	}
	staged, _, err := s.dir.stage(privateFile, writeBytes(data))
	if err != nil {
		return err
	}
	next := s.state
	next.Assets[id].Files[name] = fileRecord{Rendered: sum, Used: sum, Data: data}
	next.Pending = []change{{Path: name, Staged: staged, Old: current}}
	if err := s.save(next); err != nil {
		return err
	}
	return s.applyPending()
}

func (s *Store) save(next state) error {
	if next.Checksum != absent {
		next.Checksum = next.sum()
	}
	data, err := json.MarshalIndent(next, "", "  ")
	switch {
	case err != nil:
		return err
	case bytes.Equal(data, s.saved):
		s.state = next
		return s.keepCopy()
	case next.Checksum == absent:
		// Only now: a state that does not change keeps its format, so the installer that wrote it still opens it.
		next.Format = max(next.Format, stateFormat)
		next.Checksum = next.sum()
		return s.save(next)
	}
	staged, _, err := s.dir.stage(privateFile, writeBytes(data))
	if err != nil {
		return err
	}
	if err := s.dir.sync(stagingFolder); err != nil {
		return err
	}
	if err := s.dir.Move(staged, StateFile); err != nil {
		return err
	}
	s.state, s.saved = next, data
	return s.keepCopy()
}

// keepCopy syncs the state, and then brings StateCopy up to date, which a kill may have left behind.
func (s *Store) keepCopy() error {
	if err := s.dir.sync("."); err != nil || len(s.state.Pending) > 0 || s.state.Checksum == absent {
		return err
	}
	if copied, _ := input.ReadFile(s.dir.Join(StateCopy), len(s.saved)); bytes.Equal(copied, s.saved) {
		return nil
	}
	return s.dir.WriteFile(StateCopy, s.saved)
}

// applyPending can be cut short and run again any number of times.
func (s *Store) applyPending() error {
	if len(s.state.Pending) == 0 {
		return nil
	}
	var folders []string
	for _, c := range s.state.Pending {
		if err := s.apply(c); err != nil {
			return err
		}
		folders = append(folders, path.Dir(c.Path))
	}
	for _, folder := range sortedSet(folders) {
		if err := s.dir.sync(folder); err != nil {
			return err
		}
	}
	s.digests = nil
	next := s.state
	next.Pending = nil
	return s.save(next)
}

func (s *Store) apply(c change) error {
	current, err := s.dir.digest(c.Path)
	switch {
	case err != nil || current != c.Old:
		return err
	case c.Staged == "":
		return os.Remove(s.dir.Join(c.Path))
	case !s.dir.Has(c.Staged):
		return nil
	}
	return s.dir.Move(c.Staged, c.Path)
}

// digest reads a file once, however often a run asks: some are very large.
func (s *Store) digest(name string) (digest, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known, ok := s.digests[name]; ok {
		return known, nil
	}
	sum, err := s.dir.digest(name)
	if err != nil {
		return absent, err
	}
	if s.digests == nil {
		s.digests = map[string]digest{}
	}
	s.digests[name] = sum
	return sum, nil
}
