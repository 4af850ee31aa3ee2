package asset

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
)

// commitAndDie does what Commit does, up to the nth change.
func (s *site) commitAndDie(n int) {
	r := s.open()
	require.NoError(s.t, r.Resolve(s.t.Context(), r.book))
	next, err := r.nextState()
	require.NoError(s.t, err)
	require.Len(s.t, next.Pending, 4)
	require.NoError(s.t, r.store.save(next))
	for _, c := range next.Pending[:n] {
		require.NoError(s.t, r.store.apply(c))
	}
}

func TestCommitCutShortIsCompleted(t *testing.T) {
	for n := range 5 {
		t.Run(fmt.Sprintf("after %d changes", n), func(t *testing.T) {
			s := newSite(t)
			s.mustBuild()
			s.topic = "dogs"
			s.commitAndDie(n)

			store, err := Read(s.dir)
			require.NoError(t, err)
			onlooker := NewGraph(store)
			Files(onlooker, "pages", Layout{}, func(*Inputs) Generate[[]api.File] { return nil })
			entries, err := onlooker.Survey()
			require.NoError(t, err)
			require.False(t, slices.ContainsFunc(entries, func(e Entry) bool { return e.Status != Generated }), entries)

			s.mustBuild()
			require.Equal(t, "cover text dogs", s.read("book"))
			require.NoFileExists(t, s.dir.Join("pages/cats"))
			require.NoDirExists(t, s.dir.Join(stagingFolder))
		})
	}
}

func TestEditAfterACommitCutShortIsKept(t *testing.T) {
	s := newSite(t)
	s.mustBuild()
	s.topic = "dogs"
	s.commitAndDie(0)
	s.write("pages/title", "mine")
	s.write("pages/cats", "mine too")
	s.mustBuild()
	require.Equal(t, "mine too cover text mine", s.read("book"))
}

func TestLock(t *testing.T) {
	dir := Dir{Path: t.TempDir()}
	unlock, err := dir.Lock()
	require.NoError(t, err)
	_, err = dir.Lock()
	require.ErrorContains(t, err, "another installer is at work")
	unlock()
	unlock, err = dir.Lock()
	require.NoError(t, err)
	unlock()
	entries, err := os.ReadDir(dir.Path)
	require.NoError(t, err)
	require.Empty(t, entries)
}

func TestMkdirAllMakesTheDirectoryItself(t *testing.T) {
	dir := Dir{Path: filepath.Join(t.TempDir(), "a", "b")}
	require.NoError(t, dir.MkdirAll("c"))
	for _, name := range []string{"..", ".", "c"} {
		info, err := os.Stat(dir.Join(name))
		require.NoError(t, err)
		require.Equal(t, os.ModeDir|0o700, info.Mode(), name)
	}
}

var unusableStates = []struct{ name, state, err string }{
	{"empty", ``, "is damaged"},
	{"cut short", `{"format": 1, "assets": {"key": {"value": "s3cret`, "is damaged"},
	{"null", `null`, "is damaged"},
	{"another program's", `{"version": 4}`, "is damaged"},
	{"wrong type", `{"format": 1, "assets": ["s3cret"]}`, "is damaged"},
	{"unknown phase", `{"format": 1, "phase": "x", "assets": {}}`, "is damaged"},
	{"changed copy", `{"format": 1, "assets": {"a": {"files": {"f": {"used": "00", "data": "eA=="}}}}}`, "does not match its digest"},
	{"file outside", `{"format": 1, "assets": {"a": {"files": {"../f": {}}}}}`, "outside the directory"},
	{"change outside", `{"format": 1, "assets": {}, "pending": [{"path": "/etc/f"}]}`, "outside the directory"},
	{"staged elsewhere", `{"format": 1, "assets": {}, "pending": [{"path": "f", "staged": "g"}]}`, "outside the directory"},
	{"newer", `{"format": 4, "assets": []}`, "use the newer installer"},
	{"Red Hat's", `{"*installconfig.ClusterID": {"UUID": "x"}}`, "Red Hat's installer"},
}

func TestUnusableState(t *testing.T) {
	for _, test := range unusableStates {
		t.Run(test.name, func(t *testing.T) {
			s := newSite(t)
			s.write(StateFile, test.state)
			_, err := Open(s.dir)
			require.ErrorIs(t, err, ErrState)
			require.ErrorContains(t, err, test.err)
			require.NotContains(t, err.Error(), "s3cret")
			require.Equal(t, test.state, s.read(StateFile))
		})
	}
}

// formatOne is a state as the first release writes it. Every later release must open it.
const formatOne = `{
  "format": 1,
  "phase": "sealed",
  "assets": {
    "topic": {"value": "owls"},
    "key": {"inputs": {"topic": "00"}, "value": "KEY"},
    "pages": {"files": {"pages/x": {
      "rendered": "00",
      "used": "2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881",
      "data": "eA=="
    }}}
  }
}`

func TestFormatOneOpens(t *testing.T) {
	s := newSite(t)
	s.write(StateFile, formatOne)
	r := s.open()
	require.NoError(t, r.Resolve(t.Context(), r.key, r.pages))
	require.NoError(t, r.Commit())
	require.Equal(t, "KEY", r.key.Value())
	require.Equal(t, "x", s.read("pages/x"))
}

func FuzzDecodeState(f *testing.F) {
	f.Add([]byte(formatOne))
	for _, test := range unusableStates {
		f.Add([]byte(test.state))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := decodeState(data)
		if err != nil {
			require.ErrorIs(t, err, ErrState)
			return
		}
		for _, record := range s.Assets {
			for name := range record.Files {
				require.True(t, filepath.IsLocal(name), name)
			}
		}
		for _, c := range s.Pending {
			require.True(t, filepath.IsLocal(c.Path), c.Path)
		}
		saved, err := json.Marshal(s)
		require.NoError(t, err)
		_, err = decodeState(saved)
		require.NoError(t, err)
	})
}

func TestNoChangedCharacterPassesForAnotherState(t *testing.T) {
	s := newSite(t)
	store := Empty(s.dir)
	require.NoError(t, store.Advance(Sealed))
	require.NoError(t, Remember(store, "id", "demo-x7k2p"))
	for i := range store.saved {
		for _, replacement := range []byte(`1x" `) {
			data := slices.Clone(store.saved)
			data[i] = replacement
			if read, err := decodeState(data); err == nil {
				require.Equal(t, store.state, read, "%s", data)
			}
		}
	}
	_, err := decodeState(bytes.ReplaceAll(store.saved, []byte("\n"), []byte("\r\n")))
	require.NoError(t, err)
}

// States of earlier releases hold digests of the JSON.
func TestTheDigestOfFilesIsThatOfTheirJSON(t *testing.T) {
	for _, files := range [][]api.File{nil, {}, {{Path: "<é>"}}, {{Path: "a", Data: []byte{}}, {Path: "b", Data: []byte("four")}}} {
		text, err := json.Marshal(files)
		require.NoError(t, err)
		require.Equal(t, digestOf(text), digestValue(files))
	}
}
