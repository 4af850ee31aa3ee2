package create

import (
	"fmt"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
)

// checkLateEdits sorts all that changed since machines were made: into what the cluster can follow, and what is refused.
func (c *creation) checkLateEdits(stage Stage, entries []asset.Entry) (err error) {
	if c.pending, err = workdir.ComparePending(c.store, entries, &c.Outside.Config, c.Outside.Snippets); err != nil {
		return err
	}
	fixed := workdir.Pending{Fields: installconfig.Unchangeable(c.pending.Before, &c.Outside.Config)}
	// The bootstrap machine has the nodes' configs already, but its manifests can be applied again after it.
	early := workdir.Pending{Fields: c.pending.Fields, Snippets: c.pending.Snippets}
	for _, name := range c.pending.Files {
		switch {
		case strings.HasSuffix(name, graph.IgnitionSuffix) && !strings.Contains(name, "/"):
			fixed.Files = append(fixed.Files, name)
		case machines.IsFile(name):
			early.Files = append(early.Files, name)
		}
	}
	switch {
	case fixed.Fields != nil:
		return exit.Config.Wrap(refusal(fixed.Names()))
	case fixed.Files != nil:
		return fmt.Errorf("%w. A pool's snippets and MachineConfigs can change its nodes", refusal(fixed.Names()))
	case c.pending.Names() == nil:
		return nil
	case !c.store.Reached(asset.Bootstrapped) && early.Names() != nil:
		return exit.Config.Wrap(fmt.Errorf("the cluster's machines exist, and can follow these changes only once it has bootstrapped: %s\n"+
			"Undo them until then, or run `destroy cluster` and create the cluster again", output.Summarize(early.Names())))
	case stage != Cluster:
		return exit.Config.Wrap(fmt.Errorf("the cluster's machines exist, so only `create cluster` can apply these changes: %s\n"+
			"Run that, with --dry-run to see its plan", output.Summarize(c.pending.Names())))
	}
	c.Log.Infof("You edited %s", output.Summarize(c.pending.Names()))
	workdir.WarnOfEdits(c.Env, slices.DeleteFunc(entries, func(e asset.Entry) bool { return !e.Changed }))
	return workdir.CheckStrays(c.Env)
}

func refusal(edits []string) error {
	return fmt.Errorf("the cluster's machines exist, and these changes cannot be applied to them:\n  %s\n"+
		"Nothing was changed. Undo the changes, or run `destroy cluster` and create the cluster again", strings.Join(edits, "\n  "))
}
