package aws

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

var (
	_ platform.Stopper        = (*Platform)(nil)
	_ platform.MasterManager  = (*Platform)(nil)
	_ platform.LaunchReporter = (*Platform)(nil)
	_ platform.Grouper        = (*Platform)(nil)
)

// How the installer waits for an instance or a group to stop or to go.
const (
	pollInterval = 2 * time.Second
	longestWait  = 20 * time.Minute
)

// existing is what the account has of a cluster's machines.
type existing struct {
	account *account.Account
	// instances are all that have the cluster's tag, oldest first.
	instances []ec2types.Instance
	// groups are those that the installer made.
	groups []types.AutoScalingGroup
	// launched is set, by findApplied, if the state had all but the machines when an apply began to make them.
	launched bool
}

func (p *Platform) findExisting(ctx context.Context, cluster platform.Cluster) (e existing, err error) {
	if e.account, err = p.open(ctx, cluster.Config.Platform.AWS); err != nil {
		return e, err
	}
	if e.groups, err = ownGroups(ctx, e.account, cluster); err != nil {
		return e, err
	}
	e.instances, err = ownInstances(ctx, e.account, cluster.Metadata.InfraID)
	slices.SortStableFunc(e.instances, func(a, b ec2types.Instance) int { return sdk.ToTime(a.LaunchTime).Compare(sdk.ToTime(b.LaunchTime)) })
	return e, err
}

// machineOf returns false for the bootstrap machine, and for an instance that the user gave the cluster's tag.
func (e existing) machineOf(cluster platform.Cluster, instance ec2types.Instance) (platform.Machine, bool) {
	state := instance.State.Name
	m := platform.Machine{
		Running: state == ec2types.InstanceStateNamePending || state == ec2types.InstanceStateNameRunning,
		Created: sdk.ToTime(instance.LaunchTime),
	}
	m.Address, _ = netip.ParseAddr(sdk.ToString(instance.PrivateIpAddress)) // without one it is no Node either
	for _, g := range e.groups {
		if slices.Contains(liveMembers(g), *instance.InstanceId) {
			m.Name, m.Group = *instance.InstanceId, *g.AutoScalingGroupName
			return m, true
		}
	}
	m.Name = tagValue(instance.Tags, "Name")
	// The profile tells a master that this directory does not list.
	profile := instance.IamInstanceProfile
	return m, profile != nil && strings.HasSuffix(sdk.ToString(profile.Arn), "/"+cluster.Metadata.InfraID+"-"+api.MasterPool) ||
		slices.ContainsFunc(cluster.Machines, func(listed api.Machine) bool { return listed.Set == "" && listed.Name == m.Name })
}

// Machines implements platform.MachineManager.
func (p *Platform) Machines(ctx context.Context, cluster platform.Cluster) ([]platform.Machine, error) {
	e, err := p.findExisting(ctx, cluster)
	if err != nil {
		return nil, err
	}
	var machines []platform.Machine
	for _, instance := range e.instances {
		if m, ok := e.machineOf(cluster, instance); ok {
			machines = append(machines, m)
		}
	}
	return machines, nil
}

// Members implements platform.Grouper.
func (p *Platform) Members(ctx context.Context, cluster platform.Cluster) ([]platform.Member, error) {
	machines, err := p.Machines(ctx, cluster)
	var members []platform.Member
	for _, m := range machines {
		if m.Group != "" {
			members = append(members, platform.Member{Set: m.Group, Address: m.Address, Dismiss: func(ctx context.Context) error {
				return p.DeleteWorker(ctx, cluster, m)
			}})
		}
	}
	return members, err
}

// Start implements platform.MachineManager.
func (p *Platform) Start(ctx context.Context, cluster platform.Cluster) ([]string, error) {
	e, err := p.findExisting(ctx, cluster)
	if err != nil {
		return nil, err
	}
	var names, ids []string
	for _, instance := range e.instances {
		if m, ok := e.machineOf(cluster, instance); ok && !m.Running && !slices.Contains(cluster.LeaveOff, m.Name) {
			names, ids = append(names, m.Name), append(ids, *instance.InstanceId)
		}
	}
	if len(ids) == 0 {
		return nil, e.resumeGroups(ctx, cluster.LeaveOff)
	}
	// EC2 refuses to start an instance that is still stopping.
	err = e.awaitStop(ctx, ids)
	if err == nil {
		_, err = e.account.EC2.StartInstances(ctx, &ec2.StartInstancesInput{InstanceIds: ids})
	}
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", strings.Join(names, ", "), err)
	}
	return names, e.resumeGroups(ctx, cluster.LeaveOff)
}

// DeleteWorker implements platform.MachineManager. It lowers the size of the worker's group by one.
func (p *Platform) DeleteWorker(ctx context.Context, cluster platform.Cluster, worker platform.Machine) error {
	if worker.Group == "" {
		return fmt.Errorf("%s is in no autoscaling group, so it is no worker and is not deleted", worker.Name)
	}
	e, err := p.findExisting(ctx, cluster)
	if err != nil {
		return err
	}
	g, ok := e.group(worker.Group)
	if !ok || !slices.ContainsFunc(g.Instances, func(i types.Instance) bool { return *i.InstanceId == worker.Name }) {
		return nil
	}
	if slices.Contains(liveMembers(g), worker.Name) {
		err = terminateMember(ctx, e.account, worker.Group, worker.Name)
	}
	if err == nil {
		// The instance runs until it has left its target groups, and its kubelet would register a deleted Node again.
		err = e.awaitTermination(ctx, worker.Name)
	}
	if err != nil {
		return fmt.Errorf("taking %s out of the group %s: %w", worker.Name, worker.Group, err)
	}
	return nil
}

// DeleteMaster implements platform.MasterManager. The next apply finds that the instance is gone.
func (p *Platform) DeleteMaster(ctx context.Context, cluster platform.Cluster, master platform.Machine) error {
	e, err := p.findExisting(ctx, cluster)
	if err != nil {
		return err
	}
	for _, instance := range e.instances {
		if m, ok := e.machineOf(cluster, instance); !ok || m.Group != "" || m.Name != master.Name {
			continue
		}
		if _, err := e.account.EC2.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{*instance.InstanceId}}); err != nil {
			return err
		}
		if err := e.awaitTermination(ctx, *instance.InstanceId); err != nil {
			return err
		}
	}
	return nil
}

func (e existing) awaitTermination(ctx context.Context, instance string) error {
	return ec2.NewInstanceTerminatedWaiter(e.account.EC2, func(o *ec2.InstanceTerminatedWaiterOptions) {
		o.MinDelay, o.MaxDelay = pollInterval, pollInterval
	}).Wait(ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{instance}}, longestWait)
}

func ownInstances(ctx context.Context, a *account.Account, infraID string) ([]ec2types.Instance, error) {
	instances, err := a.Instances(ctx, filter("tag:"+clusterTag(infraID), owned), filter("instance-state-name", "pending", "running", "stopping", "stopped"))
	if err != nil {
		return nil, fmt.Errorf("listing the cluster's instances: %w", err)
	}
	return instances, nil
}

func tagValue(tags []ec2types.Tag, key string) string {
	for _, tag := range tags {
		if sdk.ToString(tag.Key) == key {
			return sdk.ToString(tag.Value)
		}
	}
	return ""
}
