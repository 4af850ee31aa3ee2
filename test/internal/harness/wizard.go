package harness

import (
	"os"
	"strings"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
)

// Wizard is a run of `create install-config` on a terminal.
type Wizard struct {
	d        *Dir
	terminal *os.File
	wait     func() error
	unseen   string
}

// StartWizard replaces the directory's config with what the user will answer. The user has no SSH key.
func (d *Dir) StartWizard() *Wizard {
	d.Remove("install-config.yaml")
	cmd := d.Command("create", "install-config")
	cmd.Env = append(cmd.Env, "HOME="+d.t.TempDir())
	terminal, err := pty.Start(cmd)
	require.NoError(d.t, err)
	// Ending a wizard that hangs also ends the read that waits for it.
	limit := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	d.t.Cleanup(func() {
		limit.Reset(0)
		_ = terminal.Close()
	})
	return &Wizard{d: d, terminal: terminal, wait: cmd.Wait}
}

// Choose filters a list by the choice, and takes the first entry that is left.
func (w *Wizard) Choose(question, choice string) {
	w.d.t.Helper()
	w.see(question)
	w.see("type to filter")
	w.press(choice + "\r")
}

// Type answers a question. The prompt asks twice for the cursor's place, and drops the keys that follow
// a reply in the same read, so the answer goes ahead of the second reply.
func (w *Wizard) Type(question, text string) {
	w.d.t.Helper()
	const query, reply = "\x1b[6n", "\x1b[24;80R"
	w.see(question)
	w.see(query)
	w.press(reply)
	w.see(query)
	w.press(text + "\r" + reply)
}

// Finish answers the questions that follow the platform's, and returns the config.
func (w *Wizard) Finish(name string) string {
	w.d.t.Helper()
	w.Type("Cluster Name", name)
	w.Type("Pull Secret", "")
	require.NoError(w.d.t, w.wait())
	w.d.Install("validate").OK(w.d.t)
	return w.d.Read("install-config.yaml")
}

func (w *Wizard) see(text string) {
	w.d.t.Helper()
	for buffer := make([]byte, 4096); !strings.Contains(w.unseen, text); {
		n, err := w.terminal.Read(buffer)
		require.NoError(w.d.t, err, "wanted %q after %q", text, w.unseen)
		w.unseen += string(buffer[:n])
	}
	_, w.unseen, _ = strings.Cut(w.unseen, text)
}

func (w *Wizard) press(keys string) {
	_, err := w.terminal.WriteString(keys)
	require.NoError(w.d.t, err)
}
