package aws

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

// ownGroups lists the groups that any copy of the install directory has made.
func ownGroups(ctx context.Context, a *account.Account, cluster platform.Cluster) ([]types.AutoScalingGroup, error) {
	pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(a.AutoScaling, &autoscaling.DescribeAutoScalingGroupsInput{
		Filters: []types.Filter{{Name: new("tag:" + clusterTag(cluster.Metadata.InfraID)), Values: []string{owned}}},
	})
	groups, err := account.All(ctx, pages, func(page *autoscaling.DescribeAutoScalingGroupsOutput) []types.AutoScalingGroup {
		return page.AutoScalingGroups
	})
	if err != nil {
		return nil, fmt.Errorf("looking up the autoscaling groups: %w", err)
	}
	return slices.DeleteFunc(groups, func(g types.AutoScalingGroup) bool { return !isOwnGroup(g, cluster) }), nil
}

// isOwnGroup asks for more than the cluster's tag, which users also give to groups of their own so that destroy removes them.
func isOwnGroup(g types.AutoScalingGroup, cluster platform.Cluster) bool {
	tags := map[string]string{}
	for _, tag := range g.Tags {
		tags[sdk.ToString(tag.Key)] = sdk.ToString(tag.Value)
	}
	name := *g.AutoScalingGroupName
	return tags[clusterTag(cluster.Metadata.InfraID)] == owned && tags[clusterIDTag] == cluster.Metadata.ClusterID && tags["Name"] == name &&
		g.LaunchTemplate != nil && sdk.ToString(g.LaunchTemplate.LaunchTemplateName) == name
}

func (e existing) group(name string) (types.AutoScalingGroup, bool) {
	i := slices.IndexFunc(e.groups, func(g types.AutoScalingGroup) bool { return *g.AutoScalingGroupName == name })
	if i < 0 {
		return types.AutoScalingGroup{}, false
	}
	return e.groups[i], true
}

// liveMembers are the IDs of the instances that count towards a group's size.
func liveMembers(g types.AutoScalingGroup) (ids []string) {
	for _, instance := range g.Instances {
		if state := instance.LifecycleState; state == types.LifecycleStateInService || strings.HasPrefix(string(state), string(types.LifecycleStatePending)) {
			ids = append(ids, *instance.InstanceId)
		}
	}
	return ids
}

// isEmpty is true of a group whose instances, if any, are all terminating.
func isEmpty(g types.AutoScalingGroup) bool {
	return !slices.ContainsFunc(g.Instances, func(i types.Instance) bool {
		return i.LifecycleState != types.LifecycleStateTerminated && !strings.HasPrefix(string(i.LifecycleState), string(types.LifecycleStateTerminating))
	})
}

// whenIdle repeats, for about five minutes, a change that a group refuses while it is busy with another.
func whenIdle(o *autoscaling.Options) {
	o.Retryer = retry.AddWithMaxAttempts(retry.AddWithErrorCodes(o.Retryer, "ScalingActivityInProgress", "ResourceContention"), 60)
}

// LaunchFailures implements platform.LaunchReporter.
func (p *Platform) LaunchFailures(ctx context.Context, cluster platform.Cluster) (failures []string, err error) {
	a, err := p.open(ctx, cluster.Config.Platform.AWS)
	if err != nil {
		return nil, err
	}
	groups, err := ownGroups(ctx, a, cluster)
	for _, g := range groups {
		if len(liveMembers(g)) >= int(sdk.ToInt32(g.DesiredCapacity)) {
			continue
		}
		// The newest come first.
		latest, err := a.AutoScaling.DescribeScalingActivities(ctx, &autoscaling.DescribeScalingActivitiesInput{
			AutoScalingGroupName: g.AutoScalingGroupName, MaxRecords: new(min(*g.DesiredCapacity, 100)),
		})
		if err != nil {
			return failures, err
		}
		for _, activity := range latest.Activities {
			if activity.StatusCode == types.ScalingActivityStatusCodeFailed || activity.StatusCode == types.ScalingActivityStatusCodeCancelled {
				failures = append(failures, fmt.Sprintf("The group %s could not launch an instance, and tries again: %s", *g.AutoScalingGroupName, sdk.ToString(activity.StatusMessage)))
			}
		}
	}
	return failures, err
}

func terminateMember(ctx context.Context, a *account.Account, group, instance string) error {
	// A group refuses to shrink below its minimum, which resize sets again.
	_, err := a.AutoScaling.UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &group, MinSize: new(int32(0))}, whenIdle)
	if err != nil {
		return err
	}
	_, err = a.AutoScaling.TerminateInstanceInAutoScalingGroup(ctx, &autoscaling.TerminateInstanceInAutoScalingGroupInput{
		InstanceId: &instance, ShouldDecrementDesiredCapacity: new(true),
	}, whenIdle)
	return err
}

// adjustGroups gives each group its replicas, and deletes the group of a removed pool once it is empty.
func (p *Platform) adjustGroups(ctx context.Context, a *account.Account, cluster platform.Cluster, l layout) error {
	found, err := ownGroups(ctx, a, cluster)
	if err != nil {
		return err
	}
	for _, wanted := range l.Groups {
		g, ok := existing{groups: found}.group(wanted.Name)
		if !ok {
			return fmt.Errorf("the group %s is gone, or has lost its tags or its launch template", wanted.Name)
		}
		if err := p.resize(ctx, a, g, int32(wanted.Replicas)); err != nil {
			return fmt.Errorf("resizing the group %s: %w", wanted.Name, err)
		}
	}
	for _, g := range found {
		if name := *g.AutoScalingGroupName; !l.hasGroup(name) && isEmpty(g) {
			p.log.Infof("Deleting the empty group %s", name)
			if err := deleteGroup(ctx, a, g); err != nil {
				return fmt.Errorf("deleting the group %s: %w", name, err)
			}
		}
	}
	return nil
}

// resize never lowers a size so far that AWS would pick an instance to end, undrained.
func (p *Platform) resize(ctx context.Context, a *account.Account, g types.AutoScalingGroup, size int32) error {
	if len(liveMembers(g)) > int(size) || *g.MinSize == size && *g.MaxSize == size {
		return nil
	}
	p.log.Infof("Setting the size of the group %s to %d", *g.AutoScalingGroupName, size)
	_, err := a.AutoScaling.UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: g.AutoScalingGroupName, MinSize: &size, MaxSize: &size, DesiredCapacity: &size,
	}, whenIdle)
	return err
}

// deleteGroup deletes the launch template first, since only the group leads to it.
func deleteGroup(ctx context.Context, a *account.Account, g types.AutoScalingGroup) error {
	name := g.AutoScalingGroupName
	_, err := a.EC2.DeleteLaunchTemplate(ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateName: name})
	if err != nil && !account.HasCode(err, "InvalidLaunchTemplateName.NotFoundException") {
		return err
	}
	// A group has a status only while it is being deleted.
	if g.Status == nil {
		// Without force, AWS refuses while an instance is still terminating.
		_, err := a.AutoScaling.DeleteAutoScalingGroup(ctx, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: name, ForceDelete: new(true)}, whenIdle)
		if err != nil {
			return err
		}
	}
	return autoscaling.NewGroupNotExistsWaiter(a.AutoScaling, func(o *autoscaling.GroupNotExistsWaiterOptions) {
		o.MinDelay, o.MaxDelay = pollInterval, pollInterval
	}).Wait(ctx, &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{*name}}, longestWait)
}
