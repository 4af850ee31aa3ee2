package status

import (
	"cmp"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/prometheus"
)

// write prints the status for a person. A section with no lines is left out.
func (s Report) write(w io.Writer) error {
	var text strings.Builder
	if s.InfraID != "" {
		fmt.Fprintf(&text, "Cluster %s, infra ID %s\n", cmp.Or(s.ClusterName, "without a name"), s.InfraID)
	}
	fmt.Fprintf(&text, "State: %s\n", s.summary())
	for _, warning := range s.Warnings {
		fmt.Fprintf(&text, "Warning: %s\n", warning)
	}
	if s.Kubernetes.Version != "" && s.State != none {
		fmt.Fprintf(&text, "Kubernetes: %s\n", s.Kubernetes)
	}
	if s.Addresses.API != "" {
		fmt.Fprintf(&text, "API: %s\n", s.Addresses.API)
	}
	if !s.LastBackup.IsZero() {
		fmt.Fprintf(&text, "Last backup: %s ago\n", duration.HumanDuration(time.Since(s.LastBackup)))
	}
	section(&text, "Firing alerts", s.Alerts, func(a prometheus.Alert) string {
		return printable(a.Name) + "\t" + printable(a.Severity) + "\t" + printable(a.Summary)
	})
	if s.AlertsUnknown != "" {
		fmt.Fprintf(&text, "\nThe alerts cannot be listed: %s\n", s.AlertsUnknown)
	}
	section(&text, "Stages", s.Stages, func(stage stageStatus) string { return box(stage.Done) + " " + stage.Name })
	section(&text, "Files", s.Files, func(file asset.Entry) string { return fmt.Sprintf("%-7s %s", file.Status, file.Path) })
	section(&text, "Edits that are not applied yet", s.Edits, func(edit string) string { return edit })
	section(&text, "Out of date, until `create ignition-configs` is run", s.StaleIgnition, func(name string) string { return name })
	section(&text, "Conditions", s.Conditions, func(c api.Condition) string { return box(c.Met) + " " + describe(c) })
	section(&text, "Machines", s.Machines, machine.row)
	if s.MachinesUnknown != "" {
		fmt.Fprintf(&text, "\nThe machines cannot be listed: %s\n", s.MachinesUnknown)
	}
	section(&text, "Nodes", s.Nodes, Node.row)
	var notes []string
	var snapshots []revision.Snapshot
	for _, n := range s.Nodes {
		notes, snapshots = append(notes, n.Notes()...), append(snapshots, n.Snapshots...)
	}
	section(&text, "Nodes that need attention", notes, func(note string) string { return note })
	slices.SortFunc(snapshots, func(a, b revision.Snapshot) int { return b.Taken.Compare(a.Taken) })
	section(&text, "Snapshots of etcd on the masters", snapshots, func(s revision.Snapshot) string {
		return s.Name + "\t" + duration.HumanDuration(time.Since(s.Taken)) + " old"
	})
	section(&text, "Certificates expire", s.Certificates, func(c api.Expiry) string {
		if c.Renewed {
			c.Name += ", unless renewed"
		}
		return c.NotAfter.UTC().Format("2006-01-02 15:04") + "  " + c.Name
	})
	_, err := io.WriteString(w, text.String())
	return err
}

func (s Report) summary() string {
	if s.Reason == "" {
		return string(s.State)
	}
	return fmt.Sprintf("%s (%s)", s.State, s.Reason)
}

// section aligns the cells of its lines, which tabs divide.
func section[T any](text *strings.Builder, title string, items []T, line func(T) string) {
	if len(items) == 0 {
		return
	}
	fmt.Fprintf(text, "\n%s\n", title)
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	for _, item := range items {
		fmt.Fprintf(table, "  %s\n", strings.ReplaceAll(strings.TrimSpace(line(item)), "\n", "\n    "))
	}
	_ = table.Flush() // a strings.Builder does not fail
}

func (m machine) row() string {
	power := "stopped"
	if m.Running {
		power = "running"
	}
	return strings.Join([]string{m.Name, addressText(m.Address), power, m.Group}, "\t")
}

func (n Node) row() string {
	ready := "-"
	if n.Ready != nil && *n.Ready {
		ready = "Ready"
	} else if n.Ready != nil {
		ready = "NotReady"
	}
	cells := []string{n.Name, cmp.Or(n.Pool, "-"), addressText(n.Address), ready}
	if n.Kubelet != "" {
		cells = append(cells, n.Kubelet)
	}
	if n.Revision != "" {
		cells = append(cells, "revision "+n.Revision)
	}
	return strings.Join(cells, "\t")
}

// Notes say what needs attention.
func (n Node) Notes() (notes []string) {
	if n.Away {
		notes = append(notes, n.Name+" is away")
	}
	if n.Applying != "" {
		notes = append(notes, n.Name+" is applying revision "+n.Applying)
	} else if n.Behind() {
		notes = append(notes, n.Name+" does not have its pool's revision "+n.PoolRevision)
	}
	if n.RebootNeeded {
		notes = append(notes, n.Name+" has an update of its operating system staged, which any reboot activates; run `reboot nodes --if-needed`")
	}
	if n.Failure != "" {
		notes = append(notes, n.Name+" went back from the last revision that it tried: "+n.Failure)
	}
	for _, fault := range n.Faults {
		notes = append(notes, n.Name+": "+fault)
	}
	return notes
}

// printable keeps text that a pod's labels may have shaped from steering the terminal.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}

func addressText(address netip.Addr) string {
	if !address.IsValid() {
		return "-"
	}
	return address.String()
}

func box(ticked bool) string {
	if ticked {
		return "[x]"
	}
	return "[ ]"
}
