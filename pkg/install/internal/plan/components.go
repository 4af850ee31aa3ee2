package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/installer/installer/pkg/api"
)

// Component is a row in the table of an upgrade. From or To is empty for one that comes or goes.
type Component struct {
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
}

// Components compares two releases.
func Components(from, to api.Release) (rows []Component) {
	for _, c := range slices.Concat(from.Components, to.Components) {
		if slices.ContainsFunc(rows, func(row Component) bool { return row.Name == c.Name }) {
			continue
		}
		old, _ := from.Component(c.Name)
		next, _ := to.Component(c.Name)
		rebuilt := old.Version == next.Version && old.SHA256 != next.SHA256
		rows = append(rows, Component{Name: c.Name, From: version(old, rebuilt), To: version(next, rebuilt)})
	}
	return rows
}

func version(c api.Component, withDigest bool) string {
	text := c.Version
	if withDigest {
		text += fmt.Sprintf(" (%.8s)", c.SHA256)
	}
	if c.Emulates != "" {
		text += ", as " + c.Emulates
	}
	return text
}

// Table gives the components' lines for people.
func (d Document) Table() []string {
	if d.Components == nil {
		return nil
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "COMPONENT\tFROM\tTO")
	for _, row := range d.Components {
		fmt.Fprintf(table, "%s\t%s\t%s\n", row.Name, cmp.Or(row.From, "-"), cmp.Or(row.To, "-"))
	}
	_ = table.Flush() // a Builder takes every write
	return strings.Split(strings.TrimSpace(text.String()), "\n")
}
