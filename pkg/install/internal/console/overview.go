package console

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/status"
)

type overview struct {
	Headline, Tone string
	// Advice names commands between backticks.
	Advice    []string
	Operators []api.Condition
	Masters   []status.Node
	Ready     int
}

func (c console) overview(w http.ResponseWriter, _ *http.Request) {
	report := c.source.latest.Load()
	o := overview{Advice: advise(report.Report)}
	o.Headline, o.Tone = headline(report.Report)
	for _, condition := range report.Conditions {
		if rest, ok := strings.CutPrefix(condition.Name, "operator "); ok {
			condition.Name, _, _ = strings.Cut(rest, " ")
			o.Operators = append(o.Operators, condition)
		}
	}
	for _, n := range report.Nodes {
		if n.Pool == api.MasterPool {
			o.Masters = append(o.Masters, n)
		}
		if n.Ready != nil && *n.Ready {
			o.Ready++
		}
	}
	render(c, w, "overview", page[overview]{Title: "Overview", Section: "overview", Report: report, Body: o})
}

func headline(r status.Report) (text, tone string) {
	switch r.State {
	case "none":
		return "There is no cluster", "idle"
	case "installing":
		return "The cluster is being installed", "busy"
	case "changing":
		return "The cluster is changing", "busy"
	case "stopped":
		return "The cluster is stopped", "idle"
	case "degraded":
		return "The cluster needs attention", "bad"
	}
	if len(r.Alerts) > 0 {
		return "The cluster works, and alerts are firing", "warn"
	}
	return "The cluster is healthy", "good"
}

// advise adds to the commands that the report's reason names.
func advise(r status.Report) (advice []string) {
	if r.State == "none" && r.Reason == "" {
		return []string{"`create cluster` makes one from this directory. This page follows the install."}
	}
	if away := slices.IndexFunc(r.Nodes, func(n status.Node) bool { return n.Away }); away >= 0 && r.State == "degraded" {
		advice = append(advice, "If "+r.Nodes[away].Name+" is lost, `replace machine "+r.Nodes[away].Name+"` makes a new one.")
	}
	if r.State == "degraded" {
		advice = append(advice, "`gather cluster` collects the logs of every node, also while the API is away.")
	}
	if len(r.Edits) > 0 && r.State != "installing" {
		advice = append(advice, "The directory has edits that the cluster lacks. `create cluster` applies them.")
	}
	for _, warning := range r.Warnings {
		advice = append(advice, "A certificate ends soon: "+warning+".")
	}
	return advice
}

type pool struct {
	Name, Revision string
	Nodes          []nodeRow
	// Current counts the nodes that have the revision.
	Current int
}

type nodeRow struct {
	status.Node
	State, Tone string
}

func (c console) nodes(w http.ResponseWriter, _ *http.Request) {
	report := c.source.latest.Load()
	var pools []pool
	for _, n := range report.Nodes {
		name := cmp.Or(n.Pool, "unknown")
		i := slices.IndexFunc(pools, func(p pool) bool { return p.Name == name })
		if i < 0 {
			i, pools = len(pools), append(pools, pool{Name: name, Revision: wantedRevision(report.Report, n)})
		}
		n.PoolRevision = pools[i].Revision
		if pools[i].Nodes = append(pools[i].Nodes, rowOf(n)); n.Revision == n.PoolRevision {
			pools[i].Current++
		}
	}
	order := func(p pool) string { return strings.TrimPrefix(p.Name, api.MasterPool) }
	slices.SortFunc(pools, func(a, b pool) int { return cmp.Compare(order(a), order(b)) })
	render(c, w, "nodes", page[[]pool]{Title: "Nodes", Section: "nodes", Report: report, Body: pools})
}

// wantedRevision is that of a node's pool or, during a rollout, the new one. A pool gets it only after all its nodes.
func wantedRevision(r status.Report, of status.Node) string {
	wanted := of.PoolRevision
	for _, n := range r.Nodes {
		if n.Pool == of.Pool && n.Applying != "" {
			return n.Applying
		} else if n.Pool == of.Pool && n.Behind() && r.InstallerAtWork() {
			wanted = n.Revision
		}
	}
	return wanted
}

func rowOf(n status.Node) nodeRow {
	switch {
	case n.Away:
		return nodeRow{n, "Away", "bad"}
	case n.Applying != "":
		return nodeRow{n, "Updating", "busy"}
	case len(n.Faults) > 0:
		return nodeRow{n, "Failing", "bad"}
	case n.Ready == nil:
		return nodeRow{n, "Agent answers", "idle"}
	case !*n.Ready:
		return nodeRow{n, "Not Ready", "bad"}
	}
	return nodeRow{n, "Ready", "good"}
}
