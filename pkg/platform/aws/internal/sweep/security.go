package sweep

import (
	"context"
	"slices"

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
	i := item{id: text(group.GroupId), tags: ec2Tags(group.Tags), vpc: text(group.VpcId)}
	if namesOthers(group) {
		i.kind, i.order, i.remove = "rules of security group", orderReferences, s.revokeReferences(i.id)
		items = append(items, i)
	}
	if text(group.GroupName) == "default" {
		return items // it goes with its VPC
	}
	i.kind, i.order = "security group", orderSecurityGroups
	i.remove = call(s.EC2.DeleteSecurityGroup, &ec2.DeleteSecurityGroupInput{GroupId: group.GroupId})
	return append(items, i)
}

func namesOthers(group types.SecurityGroup) bool {
	return slices.ContainsFunc(slices.Concat(group.IpPermissions, group.IpPermissionsEgress), func(rule types.IpPermission) bool {
		return slices.ContainsFunc(rule.UserIdGroupPairs, func(peer types.UserIdGroupPair) bool { return text(peer.GroupId) != text(group.GroupId) })
	})
}

func (s *Sweep) revokeReferences(group string) step {
	return func(ctx context.Context) error {
		pages := ec2.NewDescribeSecurityGroupRulesPaginator(s.EC2, &ec2.DescribeSecurityGroupRulesInput{Filters: filter("group-id", group)})
		return forAll(pages, func(page *ec2.DescribeSecurityGroupRulesOutput) []types.SecurityGroupRule {
			return slices.DeleteFunc(page.SecurityGroupRules, func(rule types.SecurityGroupRule) bool {
				return text(rule.GroupId) != group || rule.ReferencedGroupInfo == nil || text(rule.ReferencedGroupInfo.GroupId) == group
			})
		}, s.revoke)(ctx)
	}
}

func (s *Sweep) revoke(rule types.SecurityGroupRule) step {
	ids := []string{text(rule.SecurityGroupRuleId)}
	if aws.ToBool(rule.IsEgress) {
		return call(s.EC2.RevokeSecurityGroupEgress, &ec2.RevokeSecurityGroupEgressInput{GroupId: rule.GroupId, SecurityGroupRuleIds: ids})
	}
	return call(s.EC2.RevokeSecurityGroupIngress, &ec2.RevokeSecurityGroupIngressInput{GroupId: rule.GroupId, SecurityGroupRuleIds: ids})
}

// bootstrapRules are the only rules that go before their group does.
func (s *Sweep) bootstrapRules(ctx context.Context, _ scope) ([]item, error) {
	pages := ec2.NewDescribeSecurityGroupRulesPaginator(s.EC2, &ec2.DescribeSecurityGroupRulesInput{Filters: filter("tag:"+bootstrapTag, "true")})
	return account.All(ctx, pages, func(page *ec2.DescribeSecurityGroupRulesOutput) (items []item) {
		for _, rule := range page.SecurityGroupRules {
			i := item{kind: "security group rule", id: text(rule.SecurityGroupRuleId), order: orderRules, tags: ec2Tags(rule.Tags), remove: s.revoke(rule)}
			if i.tags.bootstrap() {
				items = append(items, i)
			}
		}
		return items
	})
}
