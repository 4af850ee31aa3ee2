// Package targets takes an instance out of its balancers, and puts it back.
// A place in one is the name of a classic balancer, or a target group's ARN and a port with a space between.
package targets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	classic "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	classictypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/installer/installer/pkg/platform/aws/internal/account"
	"github.com/installer/installer/pkg/platform/internal/pause"
)

const (
	pollInterval = 3 * time.Second
	// longestRegistration ends the wait for a balancer that will never check the instance, as one that lacks its zone.
	longestRegistration = 5 * time.Minute
)

// Instance is one of an account.
type Instance struct {
	*account.Account
	ID string
}

// Find returns the instance's places in balancers that have another healthy target. With an error, it returns those that it could find.
func (i Instance) Find(ctx context.Context) ([]string, error) {
	inGroups, groupsErr := i.findInGroups(ctx)
	inClassic, classicErr := i.findInClassic(ctx)
	return append(inGroups, inClassic...), errors.Join(groupsErr, classicErr)
}

func (i Instance) findInClassic(ctx context.Context) (places []string, err error) {
	pages := classic.NewDescribeLoadBalancersPaginator(i.ClassicELB, &classic.DescribeLoadBalancersInput{})
	names, err := account.All(ctx, pages, func(page *classic.DescribeLoadBalancersOutput) (names []string) {
		for _, b := range page.LoadBalancerDescriptions {
			if slices.ContainsFunc(b.Instances, func(member classictypes.Instance) bool { return *member.InstanceId == i.ID }) {
				names = append(names, *b.LoadBalancerName)
			}
		}
		return names
	})
	if err != nil {
		return nil, err
	}
	err = each(names, func(name string) error {
		health, err := i.ClassicELB.DescribeInstanceHealth(ctx, &classic.DescribeInstanceHealthInput{LoadBalancerName: &name})
		if err == nil && slices.ContainsFunc(health.InstanceStates, func(s classictypes.InstanceState) bool {
			return *s.InstanceId != i.ID && aws.ToString(s.State) == "InService"
		}) {
			places = append(places, name)
		}
		return err
	})
	return places, err
}

func (i Instance) findInGroups(ctx context.Context) (places []string, err error) {
	groups, err := i.groupsInVPC(ctx)
	if err != nil {
		return nil, err
	}
	for _, group := range groups {
		health, err := i.ELB.DescribeTargetHealth(ctx, &elb.DescribeTargetHealthInput{TargetGroupArn: group.TargetGroupArn})
		if isGone(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		hasOther := slices.ContainsFunc(health.TargetHealthDescriptions, func(member types.TargetHealthDescription) bool {
			return *member.Target.Id != i.ID && stateOf(member) == types.TargetHealthStateEnumHealthy
		})
		for _, member := range health.TargetHealthDescriptions {
			// One that is draining, someone has taken out already.
			if *member.Target.Id == i.ID && hasOther && !strings.HasSuffix(string(stateOf(member)), "draining") {
				places = append(places, fmt.Sprintf("%s %d", *group.TargetGroupArn, aws.ToInt32(member.Target.Port)))
			}
		}
	}
	return places, nil
}

// groupsInVPC leaves out those of addresses, as the API's are: a master leaves them by failing its health check.
func (i Instance) groupsInVPC(ctx context.Context) ([]types.TargetGroup, error) {
	found, err := i.EC2.DescribeInstances(ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{i.ID}})
	if err != nil || len(found.Reservations) == 0 {
		return nil, err
	}
	vpc := aws.ToString(found.Reservations[0].Instances[0].VpcId)
	pages := elb.NewDescribeTargetGroupsPaginator(i.ELB, &elb.DescribeTargetGroupsInput{})
	return account.All(ctx, pages, func(page *elb.DescribeTargetGroupsOutput) []types.TargetGroup {
		return slices.DeleteFunc(page.TargetGroups, func(g types.TargetGroup) bool {
			return g.TargetType != types.TargetTypeEnumInstance || aws.ToString(g.VpcId) != vpc
		})
	})
}

// Deregister takes the instance out of places.
func (i Instance) Deregister(ctx context.Context, places []string) error {
	return each(places, func(place string) (err error) {
		if group, target := i.inGroup(place); target != nil {
			_, err = i.ELB.DeregisterTargets(ctx, &elb.DeregisterTargetsInput{TargetGroupArn: &group, Targets: target})
		} else {
			_, err = i.ClassicELB.DeregisterInstancesFromLoadBalancer(ctx, &classic.DeregisterInstancesFromLoadBalancerInput{LoadBalancerName: &place, Instances: i.member()})
		}
		return err
	})
}

// Register puts the instance back, and waits until each balancer has found it healthy or not.
func (i Instance) Register(ctx context.Context, places []string) error {
	err := each(places, func(place string) (err error) {
		if group, target := i.inGroup(place); target != nil {
			_, err = i.ELB.RegisterTargets(ctx, &elb.RegisterTargetsInput{TargetGroupArn: &group, Targets: target})
		} else {
			_, err = i.ClassicELB.RegisterInstancesWithLoadBalancer(ctx, &classic.RegisterInstancesWithLoadBalancerInput{LoadBalancerName: &place, Instances: i.member()})
		}
		return err
	})
	if err != nil {
		return err
	}
	deadline := time.Now().Add(longestRegistration)
	return each(places, func(place string) error {
		for {
			if waiting, err := i.isRegistering(ctx, place); err != nil || !waiting || time.Now().After(deadline) {
				return err
			}
			if err := pause.For(ctx, pollInterval); err != nil {
				return err
			}
		}
	})
}

func (i Instance) isRegistering(ctx context.Context, place string) (bool, error) {
	if group, target := i.inGroup(place); target != nil {
		health, err := i.ELB.DescribeTargetHealth(ctx, &elb.DescribeTargetHealthInput{TargetGroupArn: &group, Targets: target})
		return err == nil && slices.ContainsFunc(health.TargetHealthDescriptions, func(member types.TargetHealthDescription) bool {
			return stateOf(member) == types.TargetHealthStateEnumInitial
		}), err
	}
	health, err := i.ClassicELB.DescribeInstanceHealth(ctx, &classic.DescribeInstanceHealthInput{LoadBalancerName: &place, Instances: i.member()})
	// The reason is "Instance" once the checks have failed, and "N/A" once they have passed.
	return err == nil && slices.ContainsFunc(health.InstanceStates, func(s classictypes.InstanceState) bool { return aws.ToString(s.ReasonCode) == "ELB" }), err
}

// each passes over a balancer that has been deleted meanwhile.
func each(places []string, do func(place string) error) error {
	for _, place := range places {
		if err := do(place); err != nil && !isGone(err) {
			return fmt.Errorf("%s: %w", place, err)
		}
	}
	return nil
}

func isGone(err error) bool {
	return account.HasCode(err, "LoadBalancerNotFound", "TargetGroupNotFound")
}

// inGroup returns no target for a classic balancer.
func (i Instance) inGroup(place string) (arn string, target []types.TargetDescription) {
	var port int32
	if _, err := fmt.Sscan(place, &arn, &port); err != nil {
		return "", nil
	}
	return arn, []types.TargetDescription{{Id: &i.ID, Port: &port}}
}

func (i Instance) member() []classictypes.Instance {
	return []classictypes.Instance{{InstanceId: &i.ID}}
}

func stateOf(member types.TargetHealthDescription) types.TargetHealthStateEnum {
	if member.TargetHealth == nil {
		return ""
	}
	return member.TargetHealth.State
}
