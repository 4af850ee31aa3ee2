package harness

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Block is a fenced block of a page.
type Block struct {
	// Section is the heading of the second level above the block, if there is one.
	Section, Language, Text string
}

// ReadPage returns a file by its path in the checkout.
func ReadPage(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../..", path))
	require.NoError(t, err)
	return string(text)
}

var headingOrBlock = regexp.MustCompile("(?m)^## (.*)|^ *```(.*)\n((?s:.*?))^ *```$")

// Blocks returns a page's blocks in order.
func Blocks(t testing.TB, path string) (blocks []Block) {
	t.Helper()
	section := ""
	for _, match := range headingOrBlock.FindAllStringSubmatch(ReadPage(t, path), -1) {
		if match[1] != "" {
			section = match[1]
		} else {
			blocks = append(blocks, Block{section, match[2], match[3]})
		}
	}
	return blocks
}

// Texts returns the blocks of one language.
func Texts(blocks []Block, language string) (texts []string) {
	for _, block := range blocks {
		if block.Language == language {
			texts = append(texts, block.Text)
		}
	}
	return texts
}

// Terminal is a reader's root shell. What one script exports, the next one has.
type Terminal struct {
	// Folder is where scripts start.
	Folder string
	env    []string
}

// NewTerminal starts in an empty folder, with the installer on PATH.
func NewTerminal(t testing.TB) *Terminal {
	return &Terminal{Folder: t.TempDir(), env: append(os.Environ(),
		"PATH="+filepath.Dir(Installer(t))+":"+os.Getenv("PATH"), "KUBECONFIG=/dev/null", "KUBECACHEDIR="+t.TempDir())}
}

// scriptLimit is for hangs: the installer's own limits outlast a test's.
const scriptLimit = 10 * time.Minute

// command presses Ctrl-C when the context ends.
func (term *Terminal) command(ctx context.Context, script string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bash", append([]string{"-eo", "pipefail", "-c", script, "bash"}, args...)...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = term.Folder, term.env, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }
	return cmd
}

// Run requires that each command of the script succeeds, and returns the output.
func (term *Terminal) Run(t testing.TB, script string) string {
	t.Helper()
	saved, start := filepath.Join(t.TempDir(), "env"), time.Now()
	ctx, cancel := context.WithTimeout(t.Context(), scriptLimit)
	defer cancel()
	result := Run(term.command(ctx, `trap 'env -0 >"$1"' EXIT`+"\n"+script, saved))
	t.Logf("%s:\n%s", time.Since(start).Round(time.Second), script)
	result.OK(t)
	env, err := os.ReadFile(saved)
	require.NoError(t, err)
	term.env = strings.Split(strings.TrimSuffix(string(env), "\x00"), "\x00")
	return result.Output
}

// Page runs the sh blocks of a page in order, so that a test can check what each has done.
type Page struct {
	t        testing.TB
	terminal *Terminal
	left     []string
}

// Follow fails the test if it ends before it has run every sh block.
func (term *Terminal) Follow(t testing.TB, blocks []Block) *Page {
	p := &Page{t, term, Texts(blocks, "sh")}
	t.Cleanup(func() {
		if !t.Failed() {
			assert.Empty(t, p.left, "the test does not run these blocks of the page")
		}
	})
	return p
}

func (p *Page) next(words string) string {
	p.t.Helper()
	require.NotEmpty(p.t, p.left, "the page has no block left for %q", words)
	script := p.left[0]
	require.Contains(p.t, script, words, "the page's next block is not the one that the test expects")
	p.left = p.left[1:]
	return script
}

// Run runs the next block, which must contain the words, and returns its output.
func (p *Page) Run(words string) string {
	p.t.Helper()
	return p.terminal.Run(p.t, p.next(words))
}

// Serve is Run for a block that ends only with Ctrl-C. Once the output matches ready, use is given the match.
func (p *Page) Serve(words, ready string, use func(match string)) {
	p.t.Helper()
	output, err := os.Create(filepath.Join(p.t.TempDir(), "output"))
	require.NoError(p.t, err)
	defer output.Close()
	ctx, interrupt := context.WithTimeout(p.t.Context(), scriptLimit)
	defer interrupt()
	cmd := p.terminal.command(ctx, p.next(words))
	cmd.Stdout, cmd.Stderr = output, output
	require.NoError(p.t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	defer func() {
		interrupt()
		assert.ErrorIs(p.t, <-ended, context.Canceled, "Ctrl-C ends the block, and with exit code 0")
	}()

	for pattern := regexp.MustCompile(ready); ; time.Sleep(100 * time.Millisecond) {
		running := len(ended) == 0
		text, err := os.ReadFile(output.Name())
		require.NoError(p.t, err)
		require.True(p.t, running, "the block has ended:\n%s", text)
		if match := pattern.Find(text); match != nil {
			use(string(match))
			return
		}
	}
}
