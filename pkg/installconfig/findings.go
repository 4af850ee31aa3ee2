package installconfig

import (
	"fmt"
	"strings"
)

// Finding is a remark on one field. It holds no secret.
type Finding struct {
	// Path has the current key names, as in "compute[0].replicas". It is empty
	// for a remark on the whole file.
	Path string
	// Line is that of the field, else of the nearest section around it, else 0.
	Line    int
	Message string
}

func (f Finding) String() string {
	text := f.Message
	if f.Path != "" {
		text = f.Path + ": " + text
	}
	if f.Line > 0 {
		text = fmt.Sprintf("line %d: %s", f.Line, text)
	}
	return text
}

// Level says how much a Notice matters.
type Level int

// The levels of a Notice.
const (
	Info Level = iota
	Warning
)

// Notice is something to tell the user about a config that is valid.
type Notice struct {
	Level Level
	Finding
}

// Error lists all that is wrong with a config, in the order of its lines.
type Error struct {
	Findings []Finding
}

func (e *Error) Error() string {
	if len(e.Findings) == 1 {
		return fmt.Sprintf("invalid %s: %s", FileName, e.Findings[0])
	}
	var b strings.Builder
	fmt.Fprintf(&b, "invalid %s:", FileName)
	for _, finding := range e.Findings {
		fmt.Fprintf(&b, "\n  %s", finding)
	}
	return b.String()
}

func fileError(message string) *Error {
	return &Error{Findings: []Finding{{Message: message}}}
}
