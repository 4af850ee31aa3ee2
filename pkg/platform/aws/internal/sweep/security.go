package sweep

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

func (s *Sweep) securityGroups(ctx context.Context, where scope) ([]item, error) {
	return where.taggedOrInside("vpc-id", func(filters []types.Filter) ([]item, error) {
		pages := ec2.NewDescribeSecurityGroupsPaginator(s.EC2, &ec2.DescribeSecurityGroupsInput{Filters: filters})
		return account.All(ctx, pages, func(page *ec2.DescribeSecurityGroupsOutput) (items []item) {
			for _, group := range page.SecurityGroups {
				items = append(items, s.securityGroup(group)...)
			}
			return items
		})
	})
}

// securityGroup gives a group and, to go before any group, its rules that name other
// groups: two that name each other could never be deleted.
func (s *Sweep) securityGroup(group types.SecurityGroup) (items []item) {
	var revocations []step
	if rules := references(group, group.IpPermissions); len(rules) > 0 {
		revocations = append(revocations, call(s.EC2.RevokeSecurityGroupIngress, &ec2.RevokeSecurityGroupIngressInput{GroupId: group.GroupId, IpPermissions: rules}))
	}
	if rules := references(group, group.IpPermissionsEgress); len(rules) > 0 {
		revocations = append(revocations, call(s.EC2.RevokeSecurityGroupEgress, &ec2.RevokeSecurityGroupEgressInput{GroupId: group.GroupId, IpPermissions: rules}))
	}
	i := item{id: text(group.GroupId), tags: ec2Tags(group.Tags), vpc: text(group.VpcId)}
	if len(revocations) > 0 {
		i.kind, i.order, i.remove = "rules of security group", orderReferences, inTurn(revocations...)
		items = append(items, i)
	}
	if text(group.GroupName) == "default" {
		return items // it goes with its VPC
	}
	i.kind, i.order = "security group", orderSecurityGroups
	i.remove = call(s.EC2.DeleteSecurityGroup, &ec2.DeleteSecurityGroupInput{GroupId: group.GroupId})
	return append(items, i)
}

func references(group types.SecurityGroup, rules []types.IpPermission) (found []types.IpPermission) {
	for _, rule := range rules {
		for _, peer := range rule.UserIdGroupPairs {
			if text(peer.GroupId) != text(group.GroupId) {
				found = append(found, types.IpPermission{
					IpProtocol: rule.IpProtocol, FromPort: rule.FromPort, ToPort: rule.ToPort,
					UserIdGroupPairs: []types.UserIdGroupPair{{GroupId: peer.GroupId, UserId: peer.UserId}},
				})
			}
		}
	}
	return found
}

// bootstrapRules are the only rules that go before their group does.
func (s *Sweep) bootstrapRules(ctx context.Context, _ scope) ([]item, error) {
	pages := ec2.NewDescribeSecurityGroupRulesPaginator(s.EC2, &ec2.DescribeSecurityGroupRulesInput{Filters: filter("tag:"+bootstrapTag, "true")})
	return account.All(ctx, pages, func(page *ec2.DescribeSecurityGroupRulesOutput) (items []item) {
		for _, rule := range page.SecurityGroupRules {
			i := item{kind: "security group rule", id: text(rule.SecurityGroupRuleId), order: orderRules, tags: ec2Tags(rule.Tags)}
			if ids := []string{i.id}; aws.ToBool(rule.IsEgress) {
				i.remove = call(s.EC2.RevokeSecurityGroupEgress, &ec2.RevokeSecurityGroupEgressInput{GroupId: rule.GroupId, SecurityGroupRuleIds: ids})
			} else {
				i.remove = call(s.EC2.RevokeSecurityGroupIngress, &ec2.RevokeSecurityGroupIngressInput{GroupId: rule.GroupId, SecurityGroupRuleIds: ids})
			}
			if i.tags.bootstrap() {
				items = append(items, i)
			}
		}
		return items
	})
}
