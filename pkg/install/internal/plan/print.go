package plan

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/output"
)

// Step is one line of a plan. It holds no secret.
type Step struct {
	Action  string   `json:"action"`
	Targets []string `json:"targets"`
	Pool    string   `json:"pool,omitempty"`
	// Source is the file of a manifest.
	Source string `json:"source,omitempty"`
	// Changes are files, components and settings.
	Changes  []string `json:"changes,omitempty"`
	Restarts []string `json:"restarts,omitempty"`
	// Drain says why the nodes are drained first.
	Drain string `json:"drain,omitempty"`
}

func (s Step) String() string {
	line := s.Action + " " + strings.Join(s.Targets, ", ")
	if s.Pool != "" {
		line += " (pool " + s.Pool + ")"
	} else if s.Source != "" {
		line += " (" + s.Source + ")"
	}
	var details []string
	if s.Changes != nil {
		details = append(details, output.Summarize(s.Changes))
	}
	if s.Restarts != nil {
		details = append(details, "restarts "+strings.ReplaceAll(strings.Join(s.Restarts, ", "), ".service", ""))
	}
	if s.Drain != "" {
		details = append(details, "drained first, as "+s.Drain)
	}
	return strings.TrimSuffix(line+": "+strings.Join(details, "; "), ": ")
}

// Steps lists what the plan does, in order.
func (p Plan) Steps() []Step {
	var steps []Step
	if p.Reboots {
		for _, name := range p.Uncordon {
			steps = append(steps, Step{Action: "uncordon", Targets: []string{name}})
		}
		for _, u := range p.Updates {
			steps = append(steps, Step{Action: "drain and reboot", Targets: []string{u.Name}, Pool: u.Pool})
		}
		return steps
	}
	if p.Adopt != nil {
		step := Step{Action: "upgrade", Changes: []string{"install the node API through a privileged pod, then " + api.AgentComponent + " and its units"}}
		for _, node := range p.Adopt {
			step.Targets = append(step.Targets, node.Name)
		}
		steps = append(steps, step)
	}
	steps = slices.Concat(steps, p.updateSteps(), p.poolSteps(), p.masterSteps())
	for _, s := range p.Manifests.Steps {
		steps = append(steps, Step{Action: string(s.Action), Targets: []string{s.Object}, Source: s.Source})
	}
	for _, name := range p.Orphans {
		steps = append(steps, Step{Action: "delete", Targets: []string{"Node " + name}})
	}
	for _, name := range p.Uncordon {
		steps = append(steps, Step{Action: "uncordon", Targets: []string{name}})
	}
	for _, m := range p.Add {
		steps = append(steps, Step{Action: "add", Targets: []string{m.Name}, Pool: m.Pool})
	}
	for _, w := range p.Remove {
		steps = append(steps, Step{Action: "drain and delete", Targets: []string{w.Name}, Pool: w.Pool})
	}
	for _, w := range p.Replace {
		steps = append(steps, Step{Action: "drain and replace", Targets: []string{w.Name}, Pool: w.Pool, Changes: []string{w.Reason}})
	}
	return steps
}

// updateSteps gives the nodes that get the same change one line.
func (p Plan) updateSteps() (steps []Step) {
	for n, u := range p.Updates {
		if n > 0 && u.Pool == p.Updates[n-1].Pool && sameChange(u.Change, p.Updates[n-1].Change) {
			steps[len(steps)-1].Targets = append(steps[len(steps)-1].Targets, u.Name)
			continue
		}
		steps = append(steps, Step{
			Action: "update", Targets: []string{u.Name},
			Changes: slices.Concat(u.Change.Components, u.Change.Files), Restarts: u.Change.Restarts, Drain: u.Change.Drain,
		})
	}
	return steps
}

func (p Plan) masterSteps() (steps []Step) {
	for _, m := range p.MasterSteps {
		step := Step{Action: "drain and delete", Targets: []string{m.Name}, Pool: api.MasterPool}
		if m.Add {
			step.Action = "add"
		} else if m.Dead {
			step.Action = "delete"
		}
		if m.Reason != "" {
			step.Changes = []string{m.Reason}
		}
		steps = append(steps, step)
	}
	return steps
}

func sameChange(a, b revision.Change) bool {
	a.Download = b.Download
	return reflect.DeepEqual(a, b)
}

func (p Plan) poolSteps() (steps []Step) {
	for _, pool := range p.Desired.Pools {
		old, existed := p.PublishedPool(pool.Name)
		var changes []string
		note := func(differs bool, change string) {
			if differs {
				changes = append(changes, change)
			}
		}
		note(old.Replicas != pool.Replicas, fmt.Sprintf("replicas from %d to %d", old.Replicas, pool.Replicas))
		note(!maps.Equal(old.Labels, pool.Labels), "labels")
		note(!slices.Equal(old.Taints, pool.Taints), "taints")
		note(old.Revision != pool.Revision, "revision "+cmp.Or(pool.Revision, "from before the upgrade"))
		if changes != nil || !existed {
			steps = append(steps, Step{Action: "set", Targets: []string{"pool " + pool.Name}, Changes: changes})
		}
	}
	for _, old := range p.Published {
		if _, stays := p.Desired.Pool(old.Name); !stays {
			steps = append(steps, Step{Action: "remove", Targets: []string{"pool " + old.Name}})
		}
	}
	return steps
}

// PublishedPool finds a pool as the cluster has it now.
func (p Plan) PublishedPool(name string) (api.Pool, bool) {
	i := slices.IndexFunc(p.Published, func(pool api.Pool) bool { return pool.Name == name })
	if i < 0 {
		return api.Pool{}, false
	}
	return p.Published[i], true
}

// Notes says what the user should know before the plan is carried out.
func (p Plan) Notes() []string {
	var notes []string
	interrupts := p.Adopt != nil || slices.ContainsFunc(p.Updates, func(u Update) bool { return u.Restarts("kube-apiserver") })
	switch {
	case p.Reboots && interrupts && p.Masters() < 3:
		notes = append(notes, "With only "+[]string{"no master", "one master", "two masters"}[p.Masters()]+", the API is away while a master reboots")
	case interrupts && p.Masters() == 1:
		notes = append(notes, "With one master, the API is away for some seconds while its server restarts. Pods keep running")
	case slices.ContainsFunc(p.Updates, func(u Update) bool { return u.Restarts("etcd") }) && p.Masters() == 2:
		notes = append(notes, "With two masters, the API is away for some seconds while each etcd restarts. Pods keep running")
	}
	for _, name := range p.Away {
		if p.Reboots {
			notes = append(notes, name+" does not answer, and is left out")
		} else {
			notes = append(notes, name+" does not answer. It gets its revision when it returns")
		}
	}
	for _, group := range p.Surplus {
		notes = append(notes, "The group "+group+" has more machines than its replicas, and is left so")
	}
	return append(notes, p.Manifests.Notes...)
}

// Document is a plan as it is printed.
type Document struct {
	// Components is set for an upgrade or a rollback.
	Components []Component `json:"components,omitempty"`
	Steps      []Step      `json:"steps"`
	Notes      []string    `json:"notes"`
}

// Document returns the plan for printing.
func (p Plan) Document() Document { return Document{Steps: p.Steps(), Notes: p.Notes()} }

// Write prints JSON, whose lists are never null, or lines for people with the notes first.
func (d Document) Write(w io.Writer, format output.Format) error {
	if format != "" {
		return output.Encode(w, format, Document{Components: d.Components, Steps: append([]Step{}, d.Steps...), Notes: append([]string{}, d.Notes...)})
	}
	var text strings.Builder
	for _, line := range d.Table() {
		fmt.Fprintln(&text, line)
	}
	for _, note := range d.Notes {
		fmt.Fprintf(&text, "Note: %s\n", note)
	}
	for _, step := range d.Steps {
		fmt.Fprintln(&text, step)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// Log prints the plan before it is carried out.
func (d Document) Log(log logrus.FieldLogger) {
	for _, line := range d.Table() {
		log.Info(line)
	}
	for _, note := range d.Notes {
		log.Warn(note)
	}
	for _, step := range d.Steps {
		log.Infof("Plan: %s", step)
	}
}

// Announce writes the plan in a dry run or if there is a format, and logs it unless this is a dry run.
func (d Document) Announce(log logrus.FieldLogger, w io.Writer, format output.Format, dryRun bool) error {
	if dryRun || format != "" {
		if err := d.Write(w, format); err != nil || dryRun {
			return err
		}
	}
	d.Log(log)
	return nil
}
