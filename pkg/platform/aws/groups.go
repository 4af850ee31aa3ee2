package aws

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

var _ platform.Grouper = (*Platform)(nil)

// Members implements platform.Grouper.
func (p *Platform) Members(ctx context.Context, cluster platform.Cluster) ([]platform.Member, error) {
	a, err := p.open(ctx, cluster.Config.Platform.AWS)
	if err != nil {
		return nil, err
	}
	// The tag alone would also find groups that the user has built on the cluster.
	applied, err := p.modules(cluster).Applied()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, g := range applied.Groups {
		names = append(names, g.Name)
	}
	for _, set := range cluster.Sets {
		names = append(names, set.Name)
	}
	groups, err := findGroups(ctx, a, cluster.Metadata.InfraID, sortedSet(names)...)
	if err != nil {
		return nil, err
	}
	instances, err := ownInstances(ctx, a, cluster.Metadata.InfraID)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(instances, func(a, b ec2types.Instance) int { return sdk.ToTime(a.LaunchTime).Compare(sdk.ToTime(b.LaunchTime)) })

	var members []platform.Member
	for _, instance := range instances {
		id := *instance.InstanceId
		if i := slices.IndexFunc(groups, func(g types.AutoScalingGroup) bool { return slices.Contains(liveMembers(g), id) }); i >= 0 {
			name := *groups[i].AutoScalingGroupName
			address, _ := netip.ParseAddr(sdk.ToString(instance.PrivateIpAddress)) // without one it is no Node either
			members = append(members, platform.Member{Set: name, Address: address, Dismiss: func(ctx context.Context) error {
				return dismiss(ctx, a, cluster.Metadata.InfraID, name, id)
			}})
		}
	}
	return members, nil
}

func dismiss(ctx context.Context, a *account.Account, infraID, group, instance string) error {
	groups, err := findGroups(ctx, a, infraID, group)
	if err != nil || len(groups) == 0 || !slices.Contains(liveMembers(groups[0]), instance) {
		return err
	}
	// A group refuses to shrink below its minimum, which resize sets again.
	_, err = a.AutoScaling.UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &group, MinSize: new(int32(0))})
	if err == nil {
		_, err = a.AutoScaling.TerminateInstanceInAutoScalingGroup(ctx, &autoscaling.TerminateInstanceInAutoScalingGroupInput{
			InstanceId: &instance, ShouldDecrementDesiredCapacity: new(true),
		})
	}
	if err != nil {
		return fmt.Errorf("taking %s out of the group %s: %w", instance, group, err)
	}
	return nil
}

// resize gives each group its replicas. It never lowers a size so far that AWS would pick an instance to end, undrained.
func (p *Platform) resize(ctx context.Context, a *account.Account, infraID string, wanted []group) error {
	for _, g := range wanted {
		found, err := findGroups(ctx, a, infraID, g.Name)
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return fmt.Errorf("the group %s is gone, or has lost the cluster's tag", g.Name)
		}
		size, now := int32(g.Replicas), found[0]
		if live := len(liveMembers(now)); live > g.Replicas {
			p.log.Warnf("The group %s has %d instances for %d replicas, and is left so", g.Name, live, g.Replicas)
		} else if *now.MinSize != size || *now.MaxSize != size {
			p.log.Infof("Setting the size of the group %s to %d", g.Name, size)
			_, err := a.AutoScaling.UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{
				AutoScalingGroupName: &g.Name, MinSize: &size, MaxSize: &size, DesiredCapacity: &size,
			})
			if err != nil {
				return fmt.Errorf("resizing the group %s: %w", g.Name, err)
			}
		}
	}
	return nil
}

// findGroups returns those of the named groups that exist and are the cluster's.
func findGroups(ctx context.Context, a *account.Account, infraID string, names ...string) ([]types.AutoScalingGroup, error) {
	if len(names) == 0 {
		return nil, nil
	}
	pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(a.AutoScaling, &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: names})
	groups, err := account.All(ctx, pages, func(page *autoscaling.DescribeAutoScalingGroupsOutput) []types.AutoScalingGroup {
		return page.AutoScalingGroups
	})
	if err != nil {
		return nil, fmt.Errorf("looking up the autoscaling groups: %w", err)
	}
	return slices.DeleteFunc(groups, func(g types.AutoScalingGroup) bool {
		return !slices.ContainsFunc(g.Tags, func(t types.TagDescription) bool {
			return sdk.ToString(t.Key) == clusterTag(infraID) && sdk.ToString(t.Value) == owned
		})
	}), nil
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

func ownInstances(ctx context.Context, a *account.Account, infraID string) ([]ec2types.Instance, error) {
	instances, err := a.Instances(ctx, filter("tag:"+clusterTag(infraID), owned), filter("instance-state-name", "pending", "running", "stopping", "stopped"))
	if err != nil {
		return nil, fmt.Errorf("listing the cluster's instances: %w", err)
	}
	return instances, nil
}
