package terraform

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"
)

// message is a line of OpenTofu's machine-readable output.
type message struct {
	Type       string `json:"type"`
	Text       string `json:"@message"`
	Change     change `json:"change"`
	Hook       change `json:"hook"`
	Diagnostic struct {
		Severity string `json:"severity"`
		Summary  string `json:"summary"`
		Detail   string `json:"detail"`
		Address  string `json:"address"`
	} `json:"diagnostic"`
}

type change struct {
	Action   string `json:"action"`
	Resource struct {
		Address string `json:"addr"`
	} `json:"resource"`
}

// report turns OpenTofu's output into progress, and keeps its errors.
type report struct {
	log     logrus.FieldLogger
	secrets []string

	partial []byte
	// planned has the action for each address.
	planned map[string]string
	done    int
	errs    []error
}

func newReport(log logrus.FieldLogger, secrets []string) *report {
	return &report{log: log, secrets: secrets, planned: map[string]string{}}
}

func (r *report) Write(p []byte) (int, error) {
	r.partial = append(r.partial, p...)
	for {
		line, rest, complete := bytes.Cut(r.partial, []byte("\n"))
		if !complete {
			return len(p), nil
		}
		var m message
		if json.Unmarshal(line, &m) != nil {
			m = message{Text: string(line)}
		}
		r.take(m)
		r.partial = rest
	}
}

func (r *report) take(m message) {
	r.log.Debugf("OpenTofu: %s", r.mask(m.Text))
	switch m.Type {
	case "planned_change":
		if m.Change.Action != "read" && m.Change.Action != "import" {
			r.planned[m.Change.Resource.Address] = m.Change.Action
		}
	case "apply_complete":
		// A replacement is a deletion and a creation, and counts once.
		address := m.Hook.Resource.Address
		if action, ok := r.planned[address]; ok && (action != "replace" || m.Hook.Action == "create") {
			r.done++
			r.log.Infof("%d of %d resources: %s", r.done, len(r.planned), address)
		}
	case "diagnostic":
		d := m.Diagnostic
		parts := slices.DeleteFunc([]string{d.Address, d.Summary, d.Detail}, func(part string) bool { return part == "" })
		text := r.mask(strings.Join(parts, ": "))
		if d.Severity == "error" {
			r.errs = append(r.errs, errors.New(text))
		} else {
			r.log.Debugf("OpenTofu: %s", text)
		}
	}
}

func (r *report) changes() []string {
	var lines []string
	for _, address := range slices.Sorted(maps.Keys(r.planned)) {
		lines = append(lines, r.planned[address]+" "+address)
	}
	return lines
}

// failure explains the error of a run, which by itself is mostly an exit status.
func (r *report) failure(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%w after %d of %d resources", context.Cause(ctx), r.done, len(r.planned))
	case len(r.errs) > 0:
		return errors.Join(r.errs...)
	}
	return fmt.Errorf("OpenTofu failed: %s", r.mask(strings.TrimSpace(err.Error())))
}

// urlQuery matches what makes a presigned URL a secret.
var urlQuery = regexp.MustCompile(`(https?://[^\s?"]+\?)[^\s"]+`)

func (r *report) mask(text string) string {
	for _, secret := range r.secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return urlQuery.ReplaceAllString(text, "$1***")
}
