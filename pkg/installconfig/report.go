package installconfig

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxFindings keeps the answer to a file that is no config at all readable.
const maxFindings = 100

// report knows where each field was written, and collects what is found.
type report struct {
	lines map[string]int
	// oldNames holds the key that the file used for a field that was renamed.
	oldNames map[string]string
	// unread holds the fields that could not be decoded. Rules say nothing more
	// about them: they would be judging a value that the user never wrote.
	unread map[string]bool

	errors  []Finding
	omitted int
	notices []Notice
}

func newReport() *report {
	return &report{lines: map[string]int{}, oldNames: map[string]string{}, unread: map[string]bool{}}
}

// has reports whether the file gives the field a value.
func (r *report) has(path string) bool {
	return r.lines[path] > 0
}

func (r *report) isUnread(path string) bool {
	for p := range outward(path) {
		if r.unread[p] {
			return true
		}
	}
	return false
}

// reject records that the field on the given line could not be decoded.
func (r *report) reject(path string, line int, format string, args ...any) {
	finding := r.finding(path, format, args...)
	finding.Line = cmp.Or(line, finding.Line)
	r.add(finding)
	r.unread[path] = true
}

// errorf records that the field breaks a rule.
func (r *report) errorf(path, format string, args ...any) {
	if !r.isUnread(path) {
		r.add(r.finding(path, format, args...))
	}
}

func (r *report) warnf(path, format string, args ...any) {
	r.notices = append(r.notices, Notice{Warning, r.finding(path, format, args...)})
}

func (r *report) infof(path, format string, args ...any) {
	r.notices = append(r.notices, Notice{Info, r.finding(path, format, args...)})
}

func (r *report) full() bool {
	return len(r.errors) == maxFindings
}

func (r *report) add(finding Finding) {
	if r.full() {
		r.omitted++
		return
	}
	r.errors = append(r.errors, finding)
}

func (r *report) finding(path, format string, args ...any) Finding {
	finding := Finding{Path: path, Message: fmt.Sprintf(format, args...)}
	var oldName string
	for p := range outward(path) {
		finding.Line = cmp.Or(finding.Line, r.lines[p])
		oldName = cmp.Or(oldName, r.oldNames[p])
	}
	if oldName != "" {
		finding.Message += " (written as " + oldName + ")"
	}
	return finding
}

func (r *report) err() error {
	if len(r.errors) == 0 {
		return nil
	}
	slices.SortStableFunc(r.errors, func(a, b Finding) int { return a.Line - b.Line })
	if r.omitted > 0 {
		r.errors = append(r.errors, Finding{Message: fmt.Sprintf("and %d more", r.omitted)})
	}
	return &Error{Findings: r.errors}
}

func (r *report) sortedNotices() []Notice {
	slices.SortStableFunc(r.notices, func(a, b Notice) int { return a.Line - b.Line })
	return r.notices
}

// outward yields path and then each of the sections around it.
func outward(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := len(path); end > 0 && yield(path[:end]); {
			end = strings.LastIndexAny(path[:end], ".[")
		}
	}
}

// plainText matches what is short and simple enough not to be a secret that
// was pasted in the wrong place.
var plainText = regexp.MustCompile(`^[\pL\pN_ .:/*,$-]+$`)

func isPlain(text string) bool {
	return len(text) <= 64 && plainText.MatchString(text)
}

// show returns the user's value for a message, if it is safe to print.
func show(value string) string {
	if isPlain(value) {
		return strconv.Quote(value)
	}
	return "the value"
}

// showKey returns the user's key for a path, if it is safe to print.
func showKey(key string) string {
	if isPlain(key) {
		return key
	}
	return "(key)"
}

func entryPath(parent, key string) string {
	return parent + "[" + showKey(key) + "]"
}
