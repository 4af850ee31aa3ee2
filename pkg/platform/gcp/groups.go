package gcp

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/gcp/internal/google"
	"github.com/installer/installer/pkg/platform/gcp/internal/owned"
)

var _ platform.LaunchReporter = (*Platform)(nil)

// group is a managed group of the installer's. Its BaseInstanceName is the name of its MachineSet, which has several while its zones change.
type group struct {
	google.Group
	members []google.Member
}

func ownGroups(ctx context.Context, c *google.Client, cluster platform.Cluster) (groups []group, err error) {
	all, err := google.ListEverywhere[google.Group](ctx, c, cluster.Metadata.GCP.ProjectID, "instanceGroupManagers", "")
	for _, g := range all {
		if g.Description != owned.Description(cluster.Metadata.InfraID) {
			continue
		}
		members, err := c.Members(ctx, g.SelfLink)
		if err != nil {
			return nil, fmt.Errorf("listing the group %s: %w", g.Name, err)
		}
		groups = append(groups, group{g, members})
	}
	return groups, err
}

// live are the members that are not on their way out.
func (g group) live() []google.Member {
	return slices.DeleteFunc(slices.Clone(g.members), func(m google.Member) bool { return m.Action == "DELETING" || m.Action == "ABANDONING" })
}

// LaunchFailures implements platform.LaunchReporter.
func (p *Platform) LaunchFailures(ctx context.Context, cluster platform.Cluster) (failures []string, err error) {
	c, err := p.client()
	if err != nil {
		return nil, err
	}
	groups, err := ownGroups(ctx, c, cluster)
	for _, g := range groups {
		for _, m := range g.live() {
			if reason := m.LastAttempt.Errors.String(); reason != "" {
				failures = append(failures, fmt.Sprintf("The group %s could not create an instance, and tries again: %s", g.Name, reason))
			}
		}
	}
	return failures, err
}

// adjustGroups gives each set its replicas, and deletes the groups and templates that have no more use.
func (p *Platform) adjustGroups(ctx context.Context, l *layout, v clusterVariables) error {
	groups, err := ownGroups(ctx, l.client, l.cluster)
	if err != nil {
		return err
	}
	var inUse []string
	for _, g := range groups {
		if err := p.adjust(ctx, l, g, groups, v.RetiredGroups); err != nil {
			return fmt.Errorf("the group %s: %w", g.Name, err)
		}
		for _, m := range g.members {
			inUse = append(inUse, m.Version.Template.Name())
		}
	}
	for _, t := range l.found.Of(owned.Template) {
		if _, wanted := v.Machines[t.Name]; wanted || slices.Contains(inUse, t.Name) {
			continue
		}
		if err := t.Delete(ctx); err != nil && !google.IsInUse(err) {
			return fmt.Errorf("deleting the template %s: %w", t.Name, err)
		}
	}
	return nil
}

func (p *Platform) adjust(ctx context.Context, l *layout, g group, all []group, balanced []google.Link) error {
	n := slices.IndexFunc(l.sets, func(s set) bool { return s.groupName() == g.Name })
	switch {
	case n >= 0:
		size := l.sets[n].Replicas
		for _, other := range all {
			if other.BaseInstanceName == g.BaseInstanceName && other.Name != g.Name {
				size -= len(other.live()) - len(other.unmade())
			}
		}
		return p.resize(ctx, l.client, g, max(size, 0))
	case len(g.members) > 0 || slices.Contains(balanced, g.InstanceGroup):
		return p.resize(ctx, l.client, g, 0)
	}
	p.log.Infof("Deleting the empty group %s", g.Name)
	return l.client.Remove(ctx, g.SelfLink)
}

// unmade are the places that the group has not been able to fill yet.
func (g group) unmade() (instances []google.Link) {
	for _, m := range g.live() {
		if m.Status == "" && m.Action == "CREATING" {
			instances = append(instances, m.Instance)
		}
	}
	return instances
}

// resize never lowers a size by number, as Google would pick an instance to delete, undrained.
func (p *Platform) resize(ctx context.Context, c *google.Client, g group, size int) error {
	missing, unmade := size-len(g.live()), g.unmade()
	switch {
	case missing > 0:
		p.log.Infof("Setting the size of the group %s to %d", g.Name, size)
		stopped := slices.DeleteFunc(g.live(), func(m google.Member) bool { return m.Target != "STOPPED" && m.Target != "SUSPENDED" })
		return c.Act(ctx, g.SelfLink, "resize?size="+strconv.Itoa(size-len(stopped)))
	case missing < 0 && len(unmade) > 0:
		return c.ActOnMembers(ctx, g.SelfLink, "deleteInstances", unmade[:min(-missing, len(unmade))]...)
	}
	return nil
}
