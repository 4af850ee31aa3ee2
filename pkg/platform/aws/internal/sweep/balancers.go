package sweep

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	classic "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	classictypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

// KindTarget is the kind of an instance's place in a target group.
const KindTarget = "target"

const (
	kindBalancer    = "load balancer"
	kindTargetGroup = "target group"
	// balancersPerRequest is the most that DescribeTags takes.
	balancersPerRequest = 20
)

func (s *Sweep) balancers(ctx context.Context, _ scope) ([]item, error) {
	pages := elb.NewDescribeLoadBalancersPaginator(s.ELB, &elb.DescribeLoadBalancersInput{})
	items, err := account.All(ctx, pages, func(page *elb.DescribeLoadBalancersOutput) (items []item) {
		for _, balancer := range page.LoadBalancers {
			items = append(items, item{
				kind: kindBalancer, id: text(balancer.LoadBalancerName), arn: text(balancer.LoadBalancerArn), order: orderBalancers,
				vpc: text(balancer.VpcId), created: aws.ToTime(balancer.CreatedTime), address: text(balancer.DNSName),
				remove: call(s.ELB.DeleteLoadBalancer, &elb.DeleteLoadBalancerInput{LoadBalancerArn: balancer.LoadBalancerArn}),
			})
		}
		return items
	})
	if err != nil {
		return nil, err
	}
	return items, s.readBalancerTags(ctx, items)
}

func (s *Sweep) targetGroups(ctx context.Context, _ scope) ([]item, error) {
	pages := elb.NewDescribeTargetGroupsPaginator(s.ELB, &elb.DescribeTargetGroupsInput{})
	items, err := account.All(ctx, pages, func(page *elb.DescribeTargetGroupsOutput) (items []item) {
		for _, group := range page.TargetGroups {
			items = append(items, item{
				kind: kindTargetGroup, id: text(group.TargetGroupName), arn: text(group.TargetGroupArn), order: orderLoose, vpc: text(group.VpcId),
				remove: call(s.ELB.DeleteTargetGroup, &elb.DeleteTargetGroupInput{TargetGroupArn: group.TargetGroupArn}),
			})
		}
		return items
	})
	if err != nil {
		return nil, err
	}
	return items, s.readBalancerTags(ctx, items)
}

func (s *Sweep) readBalancerTags(ctx context.Context, items []item) error {
	for batch := range slices.Chunk(items, balancersPerRequest) {
		var arns []string
		for _, i := range batch {
			arns = append(arns, i.arn)
		}
		result, err := s.ELB.DescribeTags(ctx, &elb.DescribeTagsInput{ResourceArns: arns})
		if err != nil {
			return err
		}
		for _, found := range result.TagDescriptions {
			if n := slices.Index(arns, text(found.ResourceArn)); n >= 0 {
				batch[n].tags = tagsOf(found.Tags, func(t types.Tag) (key, value *string) { return t.Key, t.Value })
			}
		}
	}
	return nil
}

// classicBalancers are what Kubernetes' cloud controller makes for a Service by default.
func (s *Sweep) classicBalancers(ctx context.Context, _ scope) ([]item, error) {
	pages := classic.NewDescribeLoadBalancersPaginator(s.ClassicELB, &classic.DescribeLoadBalancersInput{})
	items, err := account.All(ctx, pages, func(page *classic.DescribeLoadBalancersOutput) (items []item) {
		for _, balancer := range page.LoadBalancerDescriptions {
			items = append(items, item{
				kind: "classic " + kindBalancer, id: text(balancer.LoadBalancerName), order: orderBalancers,
				vpc: text(balancer.VPCId), created: aws.ToTime(balancer.CreatedTime), address: text(balancer.DNSName),
				remove: call(s.ClassicELB.DeleteLoadBalancer, &classic.DeleteLoadBalancerInput{LoadBalancerName: balancer.LoadBalancerName}),
			})
		}
		return items
	})
	if err != nil {
		return nil, err
	}
	for batch := range slices.Chunk(items, balancersPerRequest) {
		var names []string
		for _, i := range batch {
			names = append(names, i.id)
		}
		result, err := s.ClassicELB.DescribeTags(ctx, &classic.DescribeTagsInput{LoadBalancerNames: names})
		if err != nil {
			return nil, err
		}
		for _, found := range result.TagDescriptions {
			if n := slices.Index(names, text(found.LoadBalancerName)); n >= 0 {
				batch[n].tags = tagsOf(found.Tags, func(t classictypes.Tag) (key, value *string) { return t.Key, t.Value })
			}
		}
	}
	return items, nil
}

// targets are the places of the cluster's instances in target groups that outlive them: the bootstrap
// machine's in the cluster's groups, and all in the user's. They go first: an address is all that marks them.
func (s *Sweep) targets(ctx context.Context, found, ours []item) ([]item, error) {
	var listers []lister
	for _, group := range found {
		if group.kind != kindTargetGroup || s.marks.otherOwner(group.tags) != "" {
			continue
		}
		instances := slices.DeleteFunc(slices.Clone(ours), func(i item) bool {
			return i.kind != KindInstance || i.vpc != group.vpc || s.marks.match(group.tags) && !i.tags.bootstrap()
		})
		if len(instances) > 0 {
			listers = append(listers, func(ctx context.Context, _ scope) ([]item, error) { return s.members(ctx, group, instances) })
		}
	}
	return gather(ctx, scope{}, listers)
}

func (s *Sweep) members(ctx context.Context, group item, instances []item) (items []item, err error) {
	health, err := s.ELB.DescribeTargetHealth(ctx, &elb.DescribeTargetHealthInput{TargetGroupArn: &group.arn})
	if err != nil {
		return nil, unlessGone(err)
	}
	for _, member := range health.TargetHealthDescriptions {
		id := text(member.Target.Id)
		n := slices.IndexFunc(instances, func(i item) bool { return id == i.id || id == i.address })
		if n < 0 || leaving(member.TargetHealth) {
			continue
		}
		items = append(items, item{
			kind: KindTarget, id: fmt.Sprintf("%s in %s", id, group.id), order: orderGroups, tags: instances[n].tags,
			remove: call(s.ELB.DeregisterTargets, &elb.DeregisterTargetsInput{TargetGroupArn: &group.arn, Targets: []types.TargetDescription{*member.Target}}),
		})
	}
	return items, nil
}

func leaving(health *types.TargetHealth) bool {
	return health != nil && (health.State == types.TargetHealthStateEnumDraining || health.State == types.TargetHealthStateEnumUnhealthyDraining)
}
