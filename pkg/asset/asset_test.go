package asset

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
)

// site is a small graph over one directory: a topic gives pages, and the pages a book.
type site struct {
	t     *testing.T
	dir   Dir
	topic string
	// bookRenders counts how often the stream was written.
	bookRenders int
}

type run struct {
	*Graph
	store *Store
	key   *Asset[string]
	pages *Asset[[]api.File]
	book  Node
}

func newSite(t *testing.T) *site { return &site{t: t, dir: Dir{Path: t.TempDir()}, topic: "cats"} }

func (s *site) open() run {
	store, err := Open(s.dir)
	require.NoError(s.t, err)
	r := run{Graph: NewGraph(store), store: store}
	topic := Observe(r.Graph, "topic", func(*Inputs) Look[string] {
		return func(context.Context, string) (string, error) { return s.topic, nil }
	})
	r.key = Keep(r.Graph, "key", func(in *Inputs) Generate[string] {
		topic.In(in)
		return func() (string, error) { return rand.Text(), nil }
	})
	layout := Layout{Folders: []string{"pages"}, Owns: func(name string) bool { return !strings.HasSuffix(name, "~") }}
	r.pages = Files(r.Graph, "pages", layout, func(in *Inputs) Generate[[]api.File] {
		topic := topic.In(in)
		return func() ([]api.File, error) {
			return []api.File{
				{Path: "pages/cover", Data: []byte("cover")},
				{Path: "pages/title", Data: []byte(*topic)},
				{Path: "pages/" + *topic, Data: []byte("text")},
			}, nil
		}
	})
	r.book = Stream(r.Graph, "book", 0o600, func(in *Inputs) Write {
		pages := r.pages.In(in)
		return func(_ context.Context, w io.Writer) error {
			s.bookRenders++
			var texts []string
			for _, page := range *pages {
				texts = append(texts, string(page.Data))
			}
			_, err := io.WriteString(w, strings.Join(texts, " "))
			return err
		}
	})
	return r
}

func (s *site) build() error {
	r := s.open()
	defer r.store.Close()
	if err := r.Resolve(s.t.Context(), r.book, r.key); err != nil {
		return err
	}
	return r.Commit()
}

func (s *site) mustBuild() { require.NoError(s.t, s.build()) }

func (s *site) write(name, text string) {
	require.NoError(s.t, s.dir.MkdirAll("pages"))
	require.NoError(s.t, os.WriteFile(s.dir.Join(name), []byte(text), 0o600))
}

func (s *site) remove(name string) { require.NoError(s.t, os.RemoveAll(s.dir.Join(name))) }

func (s *site) read(name string) string {
	data, err := os.ReadFile(s.dir.Join(name))
	require.NoError(s.t, err)
	return string(data)
}

func (s *site) snapshot() map[string]string {
	names, err := s.dir.List("pages", "book")
	require.NoError(s.t, err)
	files := map[string]string{StateFile: s.read(StateFile)}
	for _, name := range names {
		files[name] = s.read(name)
	}
	return files
}

func TestEdits(t *testing.T) {
	for _, test := range []struct {
		name   string
		change func(*site)
		book   string
		err    []string
	}{
		{name: "no change", change: func(*site) {}, book: "text cover cats"},
		{name: "an edit wins", change: func(s *site) { s.write("pages/cover", "mine") }, book: "text mine cats"},
		{name: "an added file is included", change: func(s *site) { s.write("pages/zebra", "more") }, book: "text cover cats more"},
		{name: "a removed file stays removed", change: func(s *site) { s.remove("pages/cover") }, book: "text cats"},
		{name: "hidden and foreign files are left out", book: "text cover cats", change: func(s *site) {
			s.write("pages/.cover.swp", "x")
			s.write("pages/cover~", "x")
		}},
		{name: "untouched files follow their inputs", change: func(s *site) { s.topic = "dogs" }, book: "cover text dogs"},
		{name: "an edit survives an unrelated change", book: "mine text dogs", change: func(s *site) {
			s.write("pages/cover", "mine")
			s.topic = "dogs"
		}},
		{name: "a removal survives a related change", book: "cover text", change: func(s *site) {
			s.remove("pages/title")
			s.topic = "dogs"
		}},
		{name: "an edit that anticipates the change", book: "cover text dogs", change: func(s *site) {
			s.write("pages/title", "dogs")
			s.topic = "dogs"
		}},
		{name: "a stage that is all gone comes back as last used", book: "text mine more", change: func(s *site) {
			s.write("pages/cover", "mine")
			s.write("pages/zebra", "more")
			s.remove("pages/title")
			s.mustBuild()
			s.remove("pages")
		}},
		{name: "a stage that is all gone follows new inputs", book: "cover text dogs", change: func(s *site) {
			s.write("pages/title", "mine")
			s.mustBuild()
			s.remove("pages")
			s.topic = "dogs"
		}},
		{name: "an added file does not make a stage present", book: "text cover cats more", change: func(s *site) {
			s.remove("pages")
			s.write("pages/zebra", "more")
		}},
		{name: "an edited stream wins", change: func(s *site) { s.write("book", "mine") }, book: "mine"},
		{name: "a removed stream comes back", change: func(s *site) { s.remove("book") }, book: "text cover cats"},
		{name: "an edit meets a related change", err: []string{"edited pages/title", "change to topic"}, change: func(s *site) {
			s.write("pages/title", "mine")
			s.topic = "dogs"
		}},
		{name: "an edited file is no longer rendered", err: []string{"edited pages/cats", "change to topic"}, change: func(s *site) {
			s.write("pages/cats", "mine")
			s.topic = "dogs"
		}},
		{name: "an added file is now rendered", err: []string{"edited pages/dogs", "change to topic"}, change: func(s *site) {
			s.write("pages/dogs", "mine")
			s.mustBuild()
			s.topic = "dogs"
		}},
		{name: "an edited stream meets an edit upstream", err: []string{"edited book", "change to pages/cover"}, change: func(s *site) {
			s.write("book", "mine")
			s.write("pages/cover", "mine")
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newSite(t)
			s.mustBuild()
			test.change(s)
			before := s.snapshot()
			err := s.build()
			for _, part := range test.err {
				require.ErrorContains(t, err, part)
			}
			if test.err == nil {
				require.NoError(t, err)
				require.Equal(t, test.book, s.read("book"))
				before = s.snapshot()
				s.mustBuild()
			}
			require.Equal(t, before, s.snapshot())
			require.NoDirExists(t, s.dir.Join(stagingFolder))
		})
	}
}

func TestRequestedStageIsRenderedAnew(t *testing.T) {
	s := newSite(t)
	s.write("pages/cover", "put here ahead of the stage")
	s.mustBuild()
	require.Equal(t, "put here ahead of the stage", s.read("pages/cover"))

	s.remove("pages")
	r := s.open()
	r.Request(r.pages)
	require.NoError(t, r.Resolve(t.Context(), r.pages))
	require.NoError(t, r.Commit())
	require.Equal(t, "cover", s.read("pages/cover"))
	require.True(t, r.store.Has("book"), "going back a stage keeps later state")
}

func TestKeptValuesAndStreamsAreMadeOncePerInput(t *testing.T) {
	s := newSite(t)
	key := func() string {
		s.mustBuild()
		key, err := Recall[string](s.open().store, "key")
		require.NoError(t, err)
		return key
	}
	first := key()
	require.Equal(t, first, key())
	require.Equal(t, 1, s.bookRenders)
	s.topic = "dogs"
	require.NotEqual(t, first, key())
	require.Equal(t, 2, s.bookRenders)
}

func TestSealedStoreOnlyRestores(t *testing.T) {
	s := newSite(t)
	s.write("pages/cover", "mine")
	s.mustBuild()
	require.NoError(t, s.open().store.Advance(Sealed))
	before := s.snapshot()

	s.topic = "dogs"
	s.remove("pages")
	s.remove("book")
	s.mustBuild()
	require.Equal(t, before, s.snapshot())
}

func TestSealedStoreDoesNotPassOffARenderingAsAnEdit(t *testing.T) {
	s := newSite(t)
	s.write("book", "mine")
	s.mustBuild()
	require.NoError(t, s.open().store.Advance(Sealed))
	s.remove("book")
	require.ErrorContains(t, s.build(), "book is gone")
}

func TestSurvey(t *testing.T) {
	s := newSite(t)
	s.write("pages/cats", "taken by the last run")
	s.mustBuild()
	s.write("pages/zebra", "new")
	s.remove("pages/cover")
	s.remove("book")
	entries, err := s.open().Survey()
	require.NoError(t, err)
	require.Equal(t, []Entry{
		{"book", Lost, false},
		{"pages/cats", Edited, false},
		{"pages/cover", Removed, true},
		{"pages/title", Generated, false},
		{"pages/zebra", Added, true},
	}, entries)
}

func TestIndependentAssetsAreGeneratedTogether(t *testing.T) {
	g := NewGraph(Empty(Dir{}))
	var meeting sync.WaitGroup
	meeting.Add(2)
	meet := func(*Inputs) Generate[bool] {
		return func() (bool, error) {
			meeting.Done()
			meeting.Wait()
			return true, nil
		}
	}
	a, b := Derive(g, "a", meet), Derive(g, "b", meet)
	require.NoError(t, g.Resolve(t.Context(), a, b))
	require.True(t, a.Value() && b.Value())
}

func TestFirstFailureStopsTheRest(t *testing.T) {
	g, broken := NewGraph(Empty(Dir{Path: t.TempDir()})), errors.New("broken")
	slow := Observe(g, "slow", func(*Inputs) Look[int] {
		return func(ctx context.Context, _ int) (int, error) {
			<-ctx.Done()
			return 0, fmt.Errorf("slow: %w", ctx.Err())
		}
	})
	failing := Derive(g, "failing", func(*Inputs) Generate[int] { return func() (int, error) { return 0, broken } })
	require.Equal(t, broken, g.Resolve(t.Context(), slow, failing))
	require.Error(t, g.Commit())
	require.False(t, g.store.Exists())
}
