package converge

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/installer/installer/pkg/agent/internal/host"
)

func systemctl(ctx context.Context, args ...string) error {
	return host.Run(exec.CommandContext(ctx, "systemctl", args...))
}

// onUnits runs a verb of systemctl, unless there is no unit.
func onUnits(ctx context.Context, verb string, units []string) error {
	if len(units) == 0 {
		return nil
	}
	return systemctl(ctx, slices.Concat(strings.Fields(verb), []string{"--"}, units)...)
}

type unitState struct {
	active, sub string
	// queued means that systemd has a job for the unit.
	queued   bool
	restarts int
	// age is the time since it last became active.
	age time.Duration
}

// started is true of a unit that runs, or that systemd keeps trying to run.
func (s unitState) started() bool {
	return s.active == "active" || s.active == "activating" || s.active == "reloading"
}

// exits counts the times that the unit has ended since it was last started on purpose.
func (s unitState) exits() int {
	if strings.HasPrefix(s.sub, "auto-restart") {
		return s.restarts + 1
	}
	return s.restarts
}

// failing tells a unit that keeps exiting from one that once did.
func (s unitState) failing() bool {
	return s.active == "failed" || s.exits() > 0 && (s.active != "active" || s.age < 2*time.Second)
}

func show(ctx context.Context, units ...string) (map[string]unitState, error) {
	var out strings.Builder
	cmd := exec.CommandContext(ctx, "systemctl", append([]string{"show", "--property=ActiveState,SubState,Job,NRestarts,ActiveEnterTimestampMonotonic", "--"}, units...)...)
	cmd.Stdout = &out
	if err := host.Run(cmd); err != nil {
		return nil, err
	}
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_MONOTONIC, &now); err != nil {
		return nil, err
	}
	blocks := strings.Split(strings.TrimSpace(out.String()), "\n\n")
	if len(blocks) != len(units) {
		return nil, fmt.Errorf("systemctl described %d of %d units", len(blocks), len(units))
	}
	states := map[string]unitState{}
	for i, block := range blocks {
		var s unitState
		for line := range strings.SplitSeq(block, "\n") {
			key, value, _ := strings.Cut(line, "=")
			n, _ := strconv.Atoi(value) // only some are numbers
			switch key {
			case "ActiveState":
				s.active = value
			case "SubState":
				s.sub = value
			case "Job":
				s.queued = n > 0
			case "NRestarts":
				s.restarts = n
			case "ActiveEnterTimestampMonotonic":
				s.age = time.Duration(now.Nano()) - time.Duration(n)*time.Microsecond
			}
		}
		states[units[i]] = s
	}
	return states, nil
}

// quoteLog quotes what a unit has logged since a time: its own lines, or else systemd's about it.
func quoteLog(ctx context.Context, unit string, since time.Time) string {
	_ = exec.CommandContext(ctx, "journalctl", "--sync").Run() // without it the last lines may be missing
	for _, match := range []string{"_SYSTEMD_UNIT=" + unit, "--unit=" + unit} {
		log, _ := exec.CommandContext(ctx, "journalctl", match, "--quiet", "--output=cat", "--lines=400", fmt.Sprintf("--since=@%d.%06d", since.Unix(), since.Nanosecond()/1000)).Output()
		if words := lastErrors(string(log)); words != "" {
			return words
		}
	}
	return "it logged nothing"
}

var (
	errorLine = regexp.MustCompile(`(?i)^[EF]\d{4} |^(error|panic|fatal)|level"?[=:]"?(error|fatal|panic)|not defined|unknown flag`)
	logPrefix = regexp.MustCompile(`^[IWEF]\d{4} [^\]]*\] |^time="[^"]*" `)
)

// lastErrors picks a log's last errors, or else its last lines.
func lastErrors(log string) string {
	var errors, all []string
	add := func(list []string, line string) []string {
		return append(slices.DeleteFunc(list, func(l string) bool { return l == line }), line)
	}
	for line := range strings.Lines(log) {
		words := strings.TrimSpace(logPrefix.ReplaceAllString(line, ""))
		if words = words[:min(len(words), 500)]; words == "" {
			continue
		}
		if all = add(all, words); errorLine.MatchString(line) {
			errors = add(errors, words)
		}
	}
	if errors != nil {
		all = errors
	}
	return strings.Join(all[max(0, len(all)-2):], "; ")
}
