package create

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/platform"
)

// A change has two halves, with the commit of the new files between them. Provision deletes the
// workers that those files lack, so they are drained before it; their Nodes are deleted after it.
// Each half does only what is still missing, so a run that was cut short can be resumed or undone.

const (
	changeTimeout = 30 * time.Minute
	answerTimeout = 3 * time.Second
)

// RunningCluster is a cluster that has bootstrapped.
type RunningCluster interface {
	Nodes(ctx context.Context) ([]live.Node, error)
	Publish(ctx context.Context, shape live.Shape, changed []string) error
	Drain(ctx context.Context, nodes []live.Node) error
	Settle(ctx context.Context, shape live.Shape, stays func(live.Node) (bool, error)) error
	Recheck(ctx context.Context) error
}

func (c *creation) connect() (RunningCluster, error) {
	// The file may be lost, or hold a user with fewer rights by now.
	kubeconfig, err := workdir.Reaching(c.Env, c.store.LastUsed(graph.AuthID, graph.KubeconfigFile))
	if err != nil {
		return nil, err
	}
	return c.Dial(kubeconfig)
}

func (c *creation) answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	running, err := c.connect()
	if err == nil {
		_, err = running.Nodes(ctx)
	}
	return err == nil
}

// shape is what the cluster must know of the files as they are now.
func (c *creation) shape(ctx context.Context) (live.Shape, error) {
	if err := c.Resolve(ctx, c.Roles, c.Objects, c.ConfigServer, c.Journal); err != nil {
		return live.Shape{}, err
	}
	shape := live.Shape{Access: c.Outside.Config.Access(), Objects: c.Objects.Value()}
	pools, err := ignition.Pools(ignition.Cluster{
		Config: &c.Outside.Config, Site: c.Site.Value().Site, Release: c.Release.Value(),
		Keys: c.Keys.Value(), ConfigServer: c.ConfigServer.Value(), Journal: c.Journal.Value(), Pools: c.Roles.Value(),
	})
	for _, pool := range pools {
		if pool.Access = api.Revision(shape.Access); pool.Name == api.MasterPool {
			pool = pool.Spent()
		}
		shape.Pools = append(shape.Pools, pool)
	}
	return shape, err
}

// beginChange tells the cluster what is coming, and empties the nodes that go.
func (c *creation) beginChange(ctx context.Context, provisioner platform.Provisioner, cluster platform.Cluster) error {
	ctx, cancel := c.Limit(ctx, changeTimeout)
	defer cancel()
	// Whatever can be refused is refused before the cluster is touched.
	if err := c.Resolve(ctx, c.Pointers); err != nil {
		return err
	}
	shape, err := c.shape(ctx)
	if err != nil {
		return err
	}
	before, err := c.fleetBefore()
	if err != nil {
		return err
	}
	for _, line := range c.plan(before) {
		c.Log.Infof("Plan: %s", line)
	}
	if len(lacking(before.Machines, cluster.Machines)) > 0 && len(lacking(cluster.Machines, before.Machines)) > 0 {
		c.Log.Warn("Nodes are drained before the new ones exist. If their pods need the room, stop, and add machines in a run of its own first")
	}
	if !c.answers(ctx) {
		c.Log.Info("The API does not answer, so the cluster is first brought up as it was")
		old := cluster
		old.Config, old.Machines, old.Sets = c.before, before.Machines, before.Sets
		if err := c.provision(ctx, provisioner, old); err != nil {
			return err
		}
	}
	if err := c.announce(ctx, provisioner, cluster, before, shape); err != nil {
		return exit.Cluster.Wrap(fmt.Errorf("%w\nRun `create cluster` again: as it is to go on, or with the edit undone to go back", err))
	}
	return nil
}

func (c *creation) announce(ctx context.Context, provisioner platform.Provisioner, cluster platform.Cluster, before graph.Fleet, shape live.Shape) error {
	running, err := c.connect()
	if err != nil {
		return err
	}
	// Of the manifests, only those that record the config or count the workers render differently.
	var changed []string
	for _, file := range c.Manifests.Value() {
		if !bytes.Equal(file.Data, c.store.LastUsed(graph.ManifestsID, file.Path)) {
			changed = append(changed, file.Path)
		}
	}
	if err := running.Publish(ctx, shape, changed); err != nil {
		return err
	}
	nodes, err := running.Nodes(ctx)
	if err != nil {
		return err
	}
	leaving := lacking(before.Machines, cluster.Machines)
	dismissed, err := surplus(ctx, provisioner, cluster, nodes)
	if err != nil {
		return err
	}
	// A group that someone else enlarged is no business of a change that leaves its size alone.
	dismissed = slices.DeleteFunc(dismissed, func(member platform.Member) bool {
		return !slices.ContainsFunc(leaving, func(m api.Machine) bool { return m.Set == member.Set })
	})
	nodes = slices.DeleteFunc(nodes, func(n live.Node) bool { return !isAmong(n, leaving, dismissed) })
	if err := running.Drain(ctx, nodes); err != nil {
		return err
	}
	for _, member := range dismissed {
		if err := member.Dismiss(ctx); err != nil {
			return err
		}
	}
	return nil
}

// surplus picks the members that groups are to lose: first those that are leaving already or do no work, then the newest.
func surplus(ctx context.Context, provisioner platform.Provisioner, cluster platform.Cluster, nodes []live.Node) ([]platform.Member, error) {
	members, err := membersOf(ctx, provisioner, cluster)
	room := map[string]int{}
	for _, set := range cluster.Sets {
		room[set.Name] = set.Replicas
	}
	idle := func(m platform.Member) int {
		if slices.ContainsFunc(nodes, func(n live.Node) bool { return n.Address == m.Address && n.Ready && !n.Leaving }) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(members, func(a, b platform.Member) int { return idle(a) - idle(b) })
	return slices.DeleteFunc(members, func(m platform.Member) bool {
		room[m.Set]--
		return room[m.Set] >= 0
	}), err
}

func membersOf(ctx context.Context, provisioner platform.Provisioner, cluster platform.Cluster) ([]platform.Member, error) {
	if grouper, ok := provisioner.(platform.Grouper); ok {
		return grouper.Members(ctx, cluster)
	}
	return nil, nil
}

func isAmong(node live.Node, machines []api.Machine, members []platform.Member) bool {
	name, _, _ := strings.Cut(node.Name, ".")
	return slices.ContainsFunc(machines, func(m api.Machine) bool { return m.Name == name }) ||
		slices.ContainsFunc(members, func(m platform.Member) bool { return m.Address == node.Address })
}

// finishChange brings the cluster in line with the files. It does nothing where no change was begun.
func (c *creation) finishChange(ctx context.Context, provisioner platform.Provisioner, cluster platform.Cluster, wasDown bool) error {
	ctx, cancel := c.Limit(ctx, changeTimeout)
	defer cancel()
	shape, err := c.shape(ctx)
	if err != nil {
		return err
	}
	running, err := c.connect()
	if err != nil {
		return err
	}
	members := sync.OnceValues(func() ([]platform.Member, error) { return membersOf(ctx, provisioner, cluster) })
	err = running.Settle(ctx, shape, func(node live.Node) (bool, error) {
		all, err := members()
		return isAmong(node, cluster.Machines, all), err
	})
	if err != nil || !wasDown {
		return err
	}
	// What the ClusterVersion says is from before the machines stopped.
	return running.Recheck(ctx)
}
