package aws

import (
	"context"
	"fmt"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/installer/installer/pkg/platform"
)

// replacingProcesses are the processes by which a group would end a stopped instance, and its disk.
var replacingProcesses = []string{"HealthCheck", "ReplaceUnhealthy"}

// Stop implements platform.Stopper.
func (p *Platform) Stop(ctx context.Context, cluster platform.Cluster, machines []platform.Machine) error {
	e, err := p.findExisting(ctx, cluster)
	if err != nil {
		return err
	}
	var ids, groups []string
	for _, instance := range e.instances {
		m, ok := e.machineOf(cluster, instance)
		switch {
		case !ok || !slices.ContainsFunc(machines, func(named platform.Machine) bool { return named.Name == m.Name }):
		case instance.InstanceLifecycle == ec2types.InstanceLifecycleTypeSpot:
			p.log.Warnf("%s goes on running, as a group's spot instance cannot be stopped; set its pool's replicas to 0 first", m.Name)
		default:
			if ids = append(ids, *instance.InstanceId); m.Group != "" && !slices.Contains(groups, m.Group) {
				groups = append(groups, m.Group)
			}
		}
	}
	for _, group := range groups {
		if _, err := e.account.AutoScaling.SuspendProcesses(ctx, &autoscaling.SuspendProcessesInput{AutoScalingGroupName: &group, ScalingProcesses: replacingProcesses}); err != nil {
			return fmt.Errorf("keeping the group %s from replacing its instances: %w", group, err)
		}
	}
	if ids == nil {
		return nil
	}
	if _, err := e.account.EC2.StopInstances(ctx, &ec2.StopInstancesInput{InstanceIds: ids}); err != nil {
		return err
	}
	return e.awaitStop(ctx, ids)
}

func (e existing) awaitStop(ctx context.Context, ids []string) error {
	return ec2.NewInstanceStoppedWaiter(e.account.EC2, func(o *ec2.InstanceStoppedWaiterOptions) {
		o.MinDelay, o.MaxDelay = pollInterval, pollInterval
	}).Wait(ctx, &ec2.DescribeInstancesInput{InstanceIds: ids}, longestWait)
}

// resumeGroups undoes what Stop did to them, once their instances run. One that is left off is about to be deleted anyway.
func (e existing) resumeGroups(ctx context.Context, leaveOff []string) error {
	for _, g := range e.groups {
		members := slices.DeleteFunc(liveMembers(g), func(id string) bool { return slices.Contains(leaveOff, id) })
		if !slices.ContainsFunc(g.SuspendedProcesses, func(s types.SuspendedProcess) bool {
			return slices.Contains(replacingProcesses, sdk.ToString(s.ProcessName))
		}) {
			continue
		}
		var err error
		if len(members) > 0 {
			err = ec2.NewInstanceRunningWaiter(e.account.EC2, func(o *ec2.InstanceRunningWaiterOptions) {
				o.MinDelay, o.MaxDelay = pollInterval, pollInterval
			}).Wait(ctx, &ec2.DescribeInstancesInput{InstanceIds: members}, longestWait)
		}
		if err == nil {
			_, err = e.account.AutoScaling.ResumeProcesses(ctx, &autoscaling.ResumeProcessesInput{AutoScalingGroupName: g.AutoScalingGroupName, ScalingProcesses: replacingProcesses})
		}
		if err != nil {
			return fmt.Errorf("letting the group %s replace its instances again: %w", *g.AutoScalingGroupName, err)
		}
	}
	return nil
}
