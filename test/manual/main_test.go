//go:build e2e

// Package manual runs the commands of the quick start and of the task pages, as they are printed, on real clusters.
package manual

import (
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// onOneCluster are the pages that start from the tutorial's cluster. Each leaves it healthy for the next.
var onOneCluster = map[string]func(*testing.T, reader){
	"changes.md":         changes,
	"recovery.md":        recovery,
	"monitoring.md":      monitoring,
	"rotation.md":        rotation,
	"ci.md":              ci,
	"troubleshooting.md": troubleshooting,
}

// onTheirOwn are the pages that make their own cluster.
var onTheirOwn = map[string]func(*testing.T, reader){
	"upgrades.md":        upgrades,
	"staged-installs.md": stagedInstalls,
}

// withoutCommands are the pages that have no sh block, with what tests them instead.
var withoutCommands = map[string]string{
	"customization.md": "its examples are files, from which test/shape makes a cluster",
}

// taskPages returns the pages of the index's table of tasks, in order.
func taskPages(t *testing.T) (pages []string) {
	_, tasks, found := strings.Cut(harness.ReadPage(t, "docs/README.md"), "\n## Tasks\n")
	require.True(t, found)
	tasks, _, _ = strings.Cut(tasks, "\n## ")
	for _, link := range regexp.MustCompile(`\]\(([^)#]+)`).FindAllStringSubmatch(tasks, -1) {
		pages = append(pages, link[1])
	}
	return pages
}

func TestEveryTaskPageHasATest(t *testing.T) {
	tested := slices.Concat(slices.Collect(maps.Keys(onOneCluster)), slices.Collect(maps.Keys(onTheirOwn)), slices.Collect(maps.Keys(withoutCommands)))
	assert.ElementsMatch(t, taskPages(t), tested)
	for _, name := range taskPages(t) {
		allowed := []string{"yaml", "text"}
		if withoutCommands[name] == "" {
			allowed = append(allowed, "sh")
		}
		for _, block := range harness.Blocks(t, "docs/"+name) {
			assert.Contains(t, allowed, block.Language, "no test runs this block of %s:\n%s", name, block.Text)
		}
	}
}

func TestOnOneCluster(t *testing.T) {
	t.Parallel()
	terminal := harness.NewTerminal(t)
	demo := harness.DirAt(t, filepath.Join(terminal.Folder, "demo"))
	tutorial(t, terminal, "Describe the cluster")
	tutorial(t, terminal, "Create it")
	for _, name := range taskPages(t) {
		if test := onOneCluster[name]; test != nil {
			t.Run(name, func(t *testing.T) {
				test(t, open(t, name, terminal, demo.In(t)))
				demo.Install("status", "--check").OK(t)
			})
		}
	}
}

func TestOnTheirOwn(t *testing.T) {
	t.Parallel()
	t.Run("README.md", quickStart)
	for _, name := range taskPages(t) {
		if test := onTheirOwn[name]; test != nil {
			t.Run(name, func(t *testing.T) {
				terminal := harness.NewTerminal(t)
				test(t, open(t, name, terminal, harness.DirAt(t, filepath.Join(terminal.Folder, "demo"))))
			})
		}
	}
}

// reader has a page open, beside a terminal and the install directory that the page calls demo.
type reader struct {
	*harness.Page
	blocks   []harness.Block
	terminal *harness.Terminal
	demo     *harness.Dir
}

func open(t *testing.T, name string, terminal *harness.Terminal, demo *harness.Dir) reader {
	blocks := harness.Blocks(t, "docs/"+name)
	return reader{terminal.Follow(t, blocks), blocks, terminal, demo}
}

func (r reader) file(name string) string { return filepath.Join(r.terminal.Folder, name) }

// example returns the page's first block of a language.
func (r reader) example(t *testing.T, language string) string {
	texts := harness.Texts(r.blocks, language)
	require.NotEmpty(t, texts)
	return texts[0]
}

// assertShown checks that the output has the lines of the page's first text block, which shows a terminal.
func (r reader) assertShown(t *testing.T, output string) {
	shown := strings.NewReplacer("INFO ", "level=info msg=", "demo-x7k2p", r.demo.InfraID(), "...\n", "").Replace(r.example(t, "text"))
	for line := range strings.Lines(shown) {
		assert.Contains(t, output, line)
	}
}

func section(t *testing.T, path, heading string) []harness.Block {
	blocks := slices.DeleteFunc(harness.Blocks(t, path), func(b harness.Block) bool { return b.Section != heading })
	require.NotEmpty(t, blocks)
	return blocks
}

// tutorial runs a section of the tutorial, from which a task page starts.
func tutorial(t *testing.T, terminal *harness.Terminal, heading string) {
	terminal.Run(t, strings.Join(harness.Texts(section(t, "docs/first-cluster.md", heading), "sh"), ""))
}

const consoleAddress = `http://127\.0\.0\.1:\d+/\S+/`

func fetch(t require.TestingT, url string) string {
	return harness.Run(exec.Command("curl", "--silent", "--show-error", "--fail", "--max-time", "20", url)).OK(t)
}
