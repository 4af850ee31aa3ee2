package asset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/installer/installer/internal/input"
)

type verdict int

const (
	takeRendered verdict = iota
	keepUsers
	conflict
)

// decide is the rule for edits: given a file's record, what the user has now and what is rendered now.
func decide(last fileRecord, users, rendered digest) verdict {
	switch {
	case users == last.Rendered:
		return takeRendered
	case users == absent, users == rendered, rendered == last.Rendered:
		return keepUsers
	case last.Rendered == absent && last.Used == absent:
		return keepUsers // it was put there ahead of the stage
	}
	return conflict
}

func (n *node) conflict(edited []string) error {
	cause := strings.Join(n.changedInputs(), ", ")
	if cause == "" {
		cause = "the installer"
	}
	aside := strings.Join(edited, " and ")
	if len(n.layout.Folders) > 0 && !n.thawed {
		aside = strings.Join(n.layout.Folders, "/ and ") + "/"
	}
	return fmt.Errorf("you edited %s, which would be rendered differently after a change to %s. Nothing was written. "+
		"Undo the edit or the change; or move %s elsewhere, run the stage that writes there, and edit again",
		strings.Join(edited, ", "), cause, aside)
}

// Status is how a file relates to what was rendered.
type Status string

// The statuses of a file.
const (
	Generated Status = "generated"
	Edited    Status = "edited"
	Added     Status = "added"
	Removed   Status = "removed"
	// Lost is a missing file that the next run brings back.
	Lost Status = "lost"
)

// Entry is a file of some asset.
type Entry struct {
	Path   string `json:"path"`
	Status Status `json:"status"`
	// Changed means that the user changed the file after the last run that took it.
	Changed bool `json:"-"`
}

// Survey compares the directory with the state, and resolves nothing. The entries are sorted by path.
func (g *Graph) Survey() ([]Entry, error) {
	var entries []Entry
	for _, n := range g.nodes {
		names, err := n.names()
		if err != nil {
			return nil, err
		}
		comesBack := n.comesBack()
		for _, name := range names {
			file, err := n.look(name)
			if err != nil {
				return nil, err
			}
			now, last := file.digest, n.last().Files[name]
			// Someone is writing this file, or was cut short.
			if slices.ContainsFunc(g.store.state.Pending, func(c change) bool { return c.Path == name && c.Old == now }) {
				now = last.Used
			}
			status := statusOf(last, now, comesBack)
			if status == Edited && now == file.digest && n.isEmptied(file) {
				status = Removed
			}
			entries = append(entries, Entry{Path: name, Status: status, Changed: now != last.Used && status != Lost})
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	return entries, nil
}

// Renders reports whether the installer has a version of its own of this file.
func (s *Store) Renders(name string) bool {
	for _, record := range s.state.Assets {
		if record.Files[name].Rendered != absent {
			return true
		}
	}
	return false
}

// look is read for a survey, which refuses no file, and keeps no large one in memory.
func (n *node) look(name string) (content, error) {
	if !n.layout.small {
		sum, err := n.graph.store.digest(name)
		return content{digest: sum}, err
	}
	file, err := n.read(name)
	if input.Refused(err) {
		return content{digest: refused}, nil
	}
	return file, err
}

func statusOf(last fileRecord, now digest, comesBack bool) Status {
	switch {
	case now == absent && comesBack && last.Used != absent:
		return Lost
	case now == absent:
		return Removed
	case now == last.Rendered:
		return Generated
	case last.Rendered == absent:
		return Added
	}
	return Edited
}
