package install

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/term"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
)

// Log writes to standard error from a level up, and everything to the install directory's log file.
type Log struct {
	*logrus.Logger
	console *logHook
	// terminal is nil unless standard error is one.
	terminal *os.File
	file     *os.File
}

// NewLog returns a Log at the level info.
func NewLog(stderr io.Writer) *Log {
	l := &Log{Logger: logrus.New(), console: &logHook{w: stderr, level: logrus.InfoLevel, format: formatPlain}}
	if file, ok := stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		l.terminal, l.console.format = file, formatTerminal
	}
	l.SetOutput(io.Discard)
	l.SetLevel(logrus.TraceLevel)
	l.AddHook(l.console)
	return l
}

// Show sets the level from which standard error gets entries: debug, info, warn or error, in any letter case.
func (l *Log) Show(level string) error {
	parsed, err := logrus.ParseLevel(level)
	if err != nil || parsed < logrus.ErrorLevel {
		return fmt.Errorf("--log-level is %q; give debug, info, warn or error", level)
	}
	l.console.level = parsed
	return nil
}

// Close closes the log file.
func (l *Log) Close() {
	if l.file != nil {
		_ = l.file.Close() // nothing is buffered
	}
}

// copyTo does nothing if the log goes to that directory already.
func (l *Log) copyTo(dir asset.Dir) (err error) {
	if l.file != nil && l.file.Name() == dir.Join(command.LogFile) && dir.Has(command.LogFile) {
		return nil
	}
	if l.file, err = os.OpenFile(dir.Join(command.LogFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
		return err
	}
	l.AddHook(&logHook{w: l.file, level: logrus.TraceLevel, format: formatFile})
	return dir.Give(command.LogFile)
}

// liveTerminal is where progress may be drawn: nowhere, if the user asked for quiet.
func (l *Log) liveTerminal() *os.File {
	if l.console.level < logrus.InfoLevel {
		return nil
	}
	return l.terminal
}

// logHook gives each line of a message its own prefix, so that grep finds whole entries.
type logHook struct {
	w      io.Writer
	level  logrus.Level
	format func(entry *logrus.Entry, line string) string
}

func (o *logHook) Levels() []logrus.Level { return logrus.AllLevels }

func (o *logHook) Fire(entry *logrus.Entry) error {
	if entry.Level > o.level {
		return nil
	}
	var text strings.Builder
	for line := range strings.FieldsFuncSeq(entry.Message, func(r rune) bool { return r == '\n' }) {
		text.WriteString(o.format(entry, line))
	}
	_, err := io.WriteString(o.w, text.String())
	return err
}

func formatTerminal(entry *logrus.Entry, line string) string {
	return fmt.Sprintf("%s %s\n", strings.ToUpper(entry.Level.String()), line)
}

func formatPlain(entry *logrus.Entry, line string) string {
	return fmt.Sprintf("level=%s msg=%s\n", entry.Level, line)
}

func formatFile(entry *logrus.Entry, line string) string {
	return fmt.Sprintf("time=%q level=%s msg=%q\n", entry.Time.Format(time.RFC3339), entry.Level, line)
}
