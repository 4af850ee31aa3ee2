package create

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
	"github.com/installer/installer/pkg/platform"
)

// checkLateEdits sorts all that changed since machines were made: into what the cluster can follow, and what is refused.
func (c *creation) checkLateEdits(stage Stage, entries []asset.Entry) error {
	text, err := asset.Recall[[]byte](c.store, graph.ConfigID)
	if err != nil {
		return err
	}
	before, _, err := installconfig.Parse(text)
	if err != nil {
		return fmt.Errorf("this installer cannot read the config that the cluster was made from; use the one that made it: %w", err)
	}
	refused, err := c.editedSnippets(before)
	if err != nil {
		return err
	}
	code := exit.Other
	var changed []string
	for _, field := range installconfig.Diff(before, &c.Outside.Config) {
		changed = append(changed, installconfig.FileName+": "+field)
	}
	for _, field := range installconfig.Unfollowed(before, &c.Outside.Config) {
		code, refused = exit.Config, append(refused, installconfig.FileName+": "+field)
	}
	for _, entry := range entries {
		switch {
		// No machine reads these two, and clients write to a kubeconfig in daily use.
		case !entry.Changed || entry.Path == graph.KubeconfigFile || entry.Path == graph.KubectlFile:
		case machines.IsFile(entry.Path) || c.comesOrGoesWithAPool(entry.Path, before):
			changed = append(changed, entry.Path)
		default:
			refused = append(refused, entry.Path)
		}
	}
	switch {
	case refused != nil:
		return code.Wrap(refusal(refused))
	case changed == nil:
		return nil
	case !c.store.Reached(asset.Bootstrapped):
		return exit.Config.Wrap(fmt.Errorf("the cluster's machines exist, and can follow these changes only once it has bootstrapped: %s\n"+
			"Undo them until then, or run `destroy cluster` and create the cluster again", output.Summarize(changed)))
	case stage != Cluster:
		return exit.Config.Wrap(fmt.Errorf("the cluster's machines exist, so only `create cluster` can apply these changes: %s\n"+
			"Run that, with --dry-run to see its plan", output.Summarize(changed)))
	}
	c.before = before
	c.Thaw(c.Text, c.Snippets, c.Tokens, c.MachineFiles, c.Manifests, c.Pointers)
	return nil
}

func refusal(edits []string) error {
	return fmt.Errorf("the cluster's machines exist, and these changes cannot be applied to them:\n  %s\n"+
		"Undo the changes, or run `destroy cluster` and create the cluster again. To change a compute pool, add one with another name, and in a second run remove the old",
		strings.Join(edits, "\n  "))
}

// comesOrGoesWithAPool is true of a file that had and has nothing but MachineConfigs for pools that are added or removed.
func (c *creation) comesOrGoesWithAPool(name string, before *installconfig.Config) bool {
	var moving []string
	for _, pool := range slices.Concat(before.Compute, c.Outside.Config.Compute) {
		if i := slices.Index(moving, pool.Name); i >= 0 {
			moving = slices.Delete(moving, i, i+1)
		} else {
			moving = append(moving, pool.Name)
		}
	}
	now, _ := os.ReadFile(c.Dir.Join(name)) // it may have been removed
	objects, err := graph.ParseAll([]api.File{{Path: name, Data: now}, {Path: name, Data: c.store.LastUsed(graph.ManifestsID, name)}})
	if err != nil || len(objects) == 0 || !graph.ManifestLayout(false).Owns(name) || strings.HasPrefix(name, graph.TemplatesFolder+"/") {
		return false
	}
	_, err = ignition.MachineConfigs(objects, moving)
	return err == nil && !slices.ContainsFunc(objects, func(o api.Manifest) bool { return !ignition.Configures(o) })
}

// editedSnippets names those that machines of a pool that stays were made from.
func (c *creation) editedSnippets(before *installconfig.Config) ([]string, error) {
	used, err := asset.Recall[graph.Snippets](c.store, graph.SnippetsID)
	var edited []string
	for _, pool := range graph.Pools(&c.Outside.Config) {
		if !slices.ContainsFunc(graph.Pools(before), func(old installconfig.Pool) bool { return old.Name == pool.Name }) {
			continue
		}
		for _, name := range pool.Snippets {
			if old, ok := used[name]; ok && !reflect.DeepEqual(old, c.Outside.Snippets[name]) && !slices.Contains(edited, name) {
				edited = append(edited, name)
			}
		}
	}
	return edited, err
}

// fleetBefore is the machines as the last run left them.
func (c *creation) fleetBefore() (graph.Fleet, error) {
	return c.ReadFleet(c.before, c.Metadata.Value().InfraID, c.store.LastFiles(graph.MachinesID))
}

// checkFleet lets workers come and go, and no machine or set change.
func (c *creation) checkFleet() error {
	before, err := c.fleetBefore()
	if err != nil {
		return err
	}
	after := c.Fleet.Value()
	var refused []string
	for _, m := range slices.Concat(lacking(before.Machines, after.Machines), lacking(after.Machines, before.Machines)) {
		if m.Pool == api.MasterPool {
			refused = append(refused, "the master "+m.Name)
		}
	}
	old := map[string]api.Machine{}
	for _, m := range before.Machines {
		old[m.Name] = m
	}
	for _, m := range after.Machines {
		if was, ok := old[m.Name]; ok && (m.Set == "" || was.Set != m.Set) && !reflect.DeepEqual(was, m) {
			refused = append(refused, "the Machine "+m.Name)
		}
	}
	for _, set := range after.Sets {
		differs := func(was api.MachineSet) bool {
			return was.Name == set.Name && (was.Pool != set.Pool || !bytes.Equal(was.Spec, set.Spec))
		}
		if slices.ContainsFunc(before.Sets, differs) {
			refused = append(refused, "the MachineSet "+set.Name+", but for its replicas")
		}
	}
	if refused != nil {
		return refusal(refused)
	}
	return nil
}

// lacking returns the machines whose names are not among the others'.
func lacking(machines, others []api.Machine) []api.Machine {
	names := map[string]bool{}
	for _, m := range others {
		names[m.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(machines), func(m api.Machine) bool { return names[m.Name] })
}

// plan says what the change does, a line for each thing.
func (c *creation) plan(before graph.Fleet) []string {
	var lines []string
	after := c.Fleet.Value()
	for _, step := range []struct {
		verb     string
		machines []api.Machine
	}{{"add", lacking(after.Machines, before.Machines)}, {"drain and delete", lacking(before.Machines, after.Machines)}} {
		for _, m := range step.machines {
			name := m.Name
			if _, anonymous := c.Outside.Platform.(platform.Grouper); anonymous && m.Set != "" {
				name = "a machine of " + m.Set
			}
			lines = append(lines, fmt.Sprintf("%s %s (pool %s)", step.verb, name, m.Pool))
		}
	}
	if before.Workers() > 0 && after.Workers() == 0 {
		lines = append(lines, "let the masters run pods, as no worker is left")
	}
	was, is := c.before.Access(), c.Outside.Config.Access()
	if !slices.Equal(was.SSHKeys, is.SSHKeys) {
		lines = append(lines, "give every node the new sshKey")
	}
	if was.PullSecret != is.PullSecret {
		lines = append(lines, "give every node the new pullSecret")
	}
	return lines
}

func (c *creation) planChange(w io.Writer) error {
	before, err := c.fleetBefore()
	if err != nil {
		return err
	}
	lines := c.plan(before)
	for _, line := range lines {
		if _, err := fmt.Fprintln(w, line); err != nil {
			return err
		}
	}
	c.Log.Infof("Dry run: nothing was changed, of %d planned", len(lines))
	return nil
}
