package wizard_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
	"golang.org/x/term"

	"github.com/installer/installer/pkg/wizard"
)

const (
	enter     = "\r"
	arrowDown = "\x1b[B"
	ctrlC     = "\x03"

	cursorQuery  = "\x1b[6n"
	cursorReport = "\x1b[24;80R"

	// patience only keeps a broken wizard from hanging the tests.
	patience = 20 * time.Second
)

// user sits at a pseudo-terminal on which the wizard runs.
type user struct {
	t        *testing.T
	keyboard *os.File
	tty      *os.File
	output   chan string
	result   chan result

	initialState *term.State

	// screen is all that was shown; unseen is its tail since the last match.
	screen, unseen string
}

type result struct {
	yaml []byte
	err  error
}

func start(ctx context.Context, t *testing.T, home string, platforms ...string) *user {
	t.Helper()
	keyboard, tty, err := pty.Open()
	require.NoError(t, err)
	u := &user{t: t, keyboard: keyboard, tty: tty, output: make(chan string, 1<<16), result: make(chan result, 1)}
	u.initialState, err = term.GetState(int(tty.Fd()))
	require.NoError(t, err)
	t.Cleanup(func() {
		_ = keyboard.Close()
		_ = tty.Close()
	})
	go func() {
		defer close(u.output)
		for buffer := make([]byte, 4096); ; {
			n, err := keyboard.Read(buffer)
			if err != nil {
				return
			}
			u.output <- string(buffer[:n])
		}
	}()
	go func() {
		yaml, err := wizard.Run(ctx, wizard.Options{Terminal: wizard.Terminal{In: tty, Out: tty}, Platforms: offer(platforms...), Home: home})
		u.result <- result{yaml, err}
	}()
	return u
}

// see waits until text is shown.
func (u *user) see(text string) {
	u.t.Helper()
	for {
		if _, after, found := strings.Cut(u.unseen, text); found {
			u.unseen = after
			return
		}
		u.read(text)
	}
}

func (u *user) read(awaited string) {
	u.t.Helper()
	select {
	case chunk, open := <-u.output:
		require.True(u.t, open, "the terminal closed before it showed %q", awaited)
		u.screen += chunk
		u.unseen += chunk
	case <-time.After(patience):
		require.FailNow(u.t, "not shown", "wanted %q after %q", awaited, u.unseen)
	}
}

func (u *user) press(keys string) {
	u.t.Helper()
	_, err := u.keyboard.WriteString(keys)
	require.NoError(u.t, err)
}

// answer types at a text prompt. Before it reads a line, a prompt asks the
// terminal for its size and then for the cursor's place, and drops what arrives
// in one read with the reply. So the first key goes ahead of the reply, and its
// echo shows that the prompt is ready for the rest.
func (u *user) answer(prompt, keys string) {
	u.t.Helper()
	u.see(prompt)
	u.see(cursorQuery)
	u.press(cursorReport)
	u.see(cursorQuery)
	u.press(keys[:1] + cursorReport)
	if len(keys) > 1 {
		u.read("the echo")
		u.press(keys[1:])
	}
}

// choose types at a list, once its last choice is shown.
func (u *user) choose(lastChoice, keys string) {
	u.t.Helper()
	u.see(lastChoice)
	u.press(keys)
}

func (u *user) finish() ([]byte, error) {
	u.t.Helper()
	select {
	case r := <-u.result:
		return r.yaml, r.err
	case <-time.After(patience):
		require.FailNow(u.t, "the wizard did not return")
		return nil, nil
	}
}

// everythingShown returns the screen once the wizard has returned.
func (u *user) everythingShown() string {
	u.t.Helper()
	const marker = "<end of output>"
	_, err := u.tty.WriteString(marker)
	require.NoError(u.t, err)
	u.see(marker)
	return u.screen
}
