package watch

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/term"

	"github.com/installer/installer/pkg/api"
)

// reminderEvery is how long the log stays silent about what is awaited.
const reminderEvery = 30 * time.Second

// manifestsApplied is the bootstrap machine's condition. When it is unmet for stuckAfter, the cause is logged without more delay.
const (
	manifestsApplied = "manifests are applied"
	stuckAfter       = 5 * time.Second
)

// display logs each condition as it turns true. On a terminal, a last line shows what is awaited.
type display struct {
	log      logrus.FieldLogger
	terminal *os.File
	// quiet is set until the first update of a display that does not log what is met by then.
	quiet bool

	mu      sync.Mutex
	met     map[string]bool
	awaited []api.Condition
	began   time.Time
	logged  time.Time
	// stuck is why the manifests are not in, and stuckSince is zero once that has been logged.
	stuck      string
	stuckSince time.Time
}

func newDisplay(log logrus.FieldLogger, terminal *os.File) *display {
	now := time.Now()
	return &display{log: log, terminal: terminal, met: map[string]bool{}, awaited: []api.Condition{{Name: apiAnswers}}, began: now, logged: now}
}

// start keeps the display moving until the returned function is called.
func (d *display) start() (stop func()) {
	done := make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for ticks := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-done:
				return
			case <-ticks:
				d.tick()
			}
		}
	})
	return func() {
		close(done)
		ticking.Wait()
		d.draw("")
	}
}

func (d *display) update(conditions []api.Condition) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.draw("")
	for _, c := range conditions {
		if c.Met && !d.met[c.Name] {
			d.met[c.Name], d.logged = true, time.Now()
			if !d.quiet {
				d.log.Infof("Done: %s", c.Name)
			}
		}
		if c.Name == manifestsApplied && c.Detail != d.stuck {
			d.stuck, d.stuckSince = c.Detail, time.Now()
		}
		if !c.Met && !slices.Contains(d.awaited, c) {
			d.log.Debugf("Waiting until %s", describe(c))
		}
	}
	d.awaited, d.quiet = unmet(conditions), false
}

func (d *display) tick() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.awaited) == 0 {
		return
	}
	if d.stuck != "" && !d.stuckSince.IsZero() && time.Since(d.stuckSince) > stuckAfter {
		d.draw("")
		d.logged, d.stuckSince = time.Now(), time.Time{}
		d.log.Warnf("Bootstrap is waiting for a manifest to go in: %s", d.stuck)
	}
	if time.Since(d.logged) > reminderEvery {
		d.draw("")
		d.logged = time.Now()
		d.log.Infof("Still waiting until %s", describe(d.awaited[0]))
	}
	elapsed := time.Since(d.began)
	spinner := `|/-\`[elapsed.Milliseconds()/100%4]
	d.draw(fmt.Sprintf("   %c %s waiting until %s", spinner, elapsed.Truncate(time.Second), describe(d.awaited[0])))
}

// draw replaces the terminal's last line.
func (d *display) draw(line string) {
	if d.terminal == nil {
		return
	}
	text := []rune(strings.ReplaceAll(line, "\n", " "))
	// A line that wraps cannot be replaced.
	if width, _, err := term.GetSize(int(d.terminal.Fd())); err == nil && width > 0 {
		text = text[:min(len(text), width-1)]
	}
	fmt.Fprint(d.terminal, "\r\x1b[K", string(text))
}

func unmet(conditions []api.Condition) []api.Condition {
	return slices.DeleteFunc(slices.Clone(conditions), func(c api.Condition) bool { return c.Met })
}

func describe(c api.Condition) string {
	if c.Detail == "" {
		return c.Name
	}
	return c.Name + ": " + c.Detail
}
