package gcp

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/gcp/internal/google"
	"github.com/installer/installer/pkg/platform/gcp/internal/owned"
	"github.com/installer/installer/pkg/platform/internal/pause"
)

var (
	_ platform.Stopper       = (*Platform)(nil)
	_ platform.MasterManager = (*Platform)(nil)
	_ platform.Grouper       = (*Platform)(nil)
)

// node is a master or a worker.
type node struct {
	platform.Machine
	client   *google.Client
	instance google.Instance
	// group and member are a worker's.
	group  google.Link
	member google.Member
}

// nodes lists the oldest first. It leaves out the bootstrap machine, and an instance that the user gave the cluster's label.
func (p *Platform) nodes(ctx context.Context, cluster platform.Cluster) (nodes []node, err error) {
	c, err := p.client()
	if err != nil {
		return nil, err
	}
	project, infraID := cluster.Metadata.GCP.ProjectID, cluster.Metadata.InfraID
	groups, err := ownGroups(ctx, c, cluster)
	if err != nil {
		return nil, err
	}
	workers := map[string]node{}
	for _, g := range groups {
		for _, m := range g.live() {
			workers[m.Instance.Path()] = node{Machine: platform.Machine{Group: g.BaseInstanceName}, group: g.SelfLink, member: m}
		}
	}
	instances, err := google.ListEverywhere[google.Instance](ctx, c, project, "instances", owned.Filter(infraID))
	slices.SortStableFunc(instances, func(a, b google.Instance) int { return a.Created.Compare(b.Created) })
	for _, i := range instances {
		n, isWorker := workers[i.SelfLink.Path()]
		isMaster := i.Description == owned.Description(infraID) && slices.Contains(i.Tags.Items, infraID+"-"+api.MasterPool) && i.Name != owned.BootstrapName(infraID)
		if isWorker || isMaster {
			n.client, n.instance, n.Name, n.Address, n.Created = c, i, i.Name, i.Address(), i.Created
			n.Running = i.Status == "RUNNING" || i.Status == "STAGING" || i.Status == "PROVISIONING"
			n.ProviderID = "gce://" + project + "/" + i.Zone.Name() + "/" + i.Name
			nodes = append(nodes, n)
		}
	}
	return nodes, err
}

// Machines implements platform.MachineManager.
func (p *Platform) Machines(ctx context.Context, cluster platform.Cluster) (machines []platform.Machine, err error) {
	nodes, err := p.nodes(ctx, cluster)
	for _, n := range nodes {
		machines = append(machines, n.Machine)
	}
	return machines, err
}

// Members implements platform.Grouper.
func (p *Platform) Members(ctx context.Context, cluster platform.Cluster) (members []platform.Member, err error) {
	nodes, err := p.nodes(ctx, cluster)
	for _, n := range nodes {
		if n.Group != "" {
			members = append(members, platform.Member{Set: n.Group, Address: n.Address, Dismiss: n.delete})
		}
	}
	return members, err
}

// each acts on all nodes at the same time.
func (p *Platform) each(ctx context.Context, cluster platform.Cluster, act func(node) error) error {
	nodes, err := p.nodes(ctx, cluster)
	if err != nil {
		return err
	}
	var all errgroup.Group
	all.SetLimit(32)
	for _, n := range nodes {
		all.Go(func() error {
			if err := act(n); err != nil {
				return fmt.Errorf("%s: %w", n.Name, err)
			}
			return nil
		})
	}
	return all.Wait()
}

// DeleteWorker implements platform.MachineManager. It lowers the size of the worker's group by one.
func (p *Platform) DeleteWorker(ctx context.Context, cluster platform.Cluster, worker platform.Machine) error {
	if worker.Group == "" {
		return fmt.Errorf("%s is in no managed group, so it is no worker and is not deleted", worker.Name)
	}
	return p.DeleteMaster(ctx, cluster, worker)
}

// DeleteMaster implements platform.MasterManager. Google takes a deleted instance out of its instance group.
func (p *Platform) DeleteMaster(ctx context.Context, cluster platform.Cluster, master platform.Machine) error {
	return p.each(ctx, cluster, func(n node) error {
		if n.Name != master.Name || n.Group != master.Group {
			return nil
		}
		return n.delete(ctx)
	})
}

func (n node) delete(ctx context.Context) error {
	if n.group == "" {
		return n.client.Remove(ctx, n.instance.SelfLink)
	}
	if err := n.client.ActOnMembers(ctx, n.group, "deleteInstances", n.instance.SelfLink); err != nil {
		return err
	}
	// Until then its kubelet would register a deleted Node again.
	return n.await(ctx, func(google.Member) bool { return false })
}

// Start implements platform.MachineManager. A group starts by itself a worker that was not stopped through it.
func (p *Platform) Start(ctx context.Context, cluster platform.Cluster) (started []string, err error) {
	var mutex sync.Mutex
	err = p.each(ctx, cluster, func(n node) (err error) {
		switch {
		case !n.instance.IsOff() || slices.Contains(cluster.LeaveOff, n.Name):
			return nil
		case n.group == "":
			err = n.client.Act(ctx, n.instance.SelfLink, "start")
		case n.member.Target == "STOPPED":
			err = n.client.ActOnMembers(ctx, n.group, "startInstances", n.instance.SelfLink)
		default:
			return nil
		}
		mutex.Lock()
		defer mutex.Unlock()
		started = append(started, n.Name)
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.Sorted(slices.Values(started)), nil
}

// Stop implements platform.Stopper.
func (p *Platform) Stop(ctx context.Context, cluster platform.Cluster, machines []platform.Machine) error {
	return p.each(ctx, cluster, func(n node) error {
		switch {
		case !slices.ContainsFunc(machines, func(m platform.Machine) bool { return m.Name == n.Name }):
			return nil
		case n.group == "":
			return n.client.Act(ctx, n.instance.SelfLink, "stop")
		case n.instance.Scheduling.ProvisioningModel == "SPOT":
			p.log.Warnf("%s goes on running, as a group's Spot VM cannot be stopped; set its pool's replicas to 0 first", n.Name)
			return nil
		case n.member.Target != "STOPPED":
			// Stopped directly, it would be repaired.
			if err := n.client.ActOnMembers(ctx, n.group, "stopInstances", n.instance.SelfLink); err != nil {
				return err
			}
		}
		return n.await(ctx, func(m google.Member) bool { return m.Status == "TERMINATED" || m.Status == "STOPPED" })
	})
}

// await returns when a worker has left its group, or is as wanted.
func (n node) await(ctx context.Context, wanted func(google.Member) bool) error {
	for {
		members, err := n.client.Members(ctx, n.group)
		if err != nil || !slices.ContainsFunc(members, func(m google.Member) bool { return m.Instance.Name() == n.Name && !wanted(m) }) {
			return err
		}
		if err := pause.For(ctx, 2*time.Second); err != nil {
			return err
		}
	}
}
