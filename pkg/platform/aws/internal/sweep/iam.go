package sweep

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

func iamTags(list []types.Tag) tags {
	return tagsOf(list, func(t types.Tag) (key, value *string) { return t.Key, t.Value })
}

func (s *Sweep) instanceProfiles(ctx context.Context, _ scope) ([]item, error) {
	pages := iam.NewListInstanceProfilesPaginator(s.IAM, &iam.ListInstanceProfilesInput{})
	list, err := account.All(ctx, pages, func(page *iam.ListInstanceProfilesOutput) (list []untagged) {
		for _, profile := range page.InstanceProfiles {
			name := profile.InstanceProfileName
			var steps []step
			for _, role := range profile.Roles {
				steps = append(steps, s.removeFromProfile(role.RoleName, name))
			}
			list = append(list, untagged{
				item: item{
					kind: "instance profile", id: text(name), arn: text(profile.Arn), order: orderLoose,
					remove: inSequence(append(steps, call(s.IAM.DeleteInstanceProfile, &iam.DeleteInstanceProfileInput{InstanceProfileName: name}))...),
				},
				needed: s.namedForCluster(text(name)),
				readTags: func(ctx context.Context) (tags, error) {
					result, err := s.IAM.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: name})
					if err != nil {
						return nil, err
					}
					return iamTags(result.InstanceProfile.Tags), nil
				},
			})
		}
		return list
	})
	if err != nil {
		return nil, err
	}
	return s.withTags(ctx, list)
}

func (s *Sweep) removeFromProfile(role, profile *string) step {
	return call(s.IAM.RemoveRoleFromInstanceProfile, &iam.RemoveRoleFromInstanceProfileInput{RoleName: role, InstanceProfileName: profile})
}

func (s *Sweep) roles(ctx context.Context, _ scope) ([]item, error) {
	pages := iam.NewListRolesPaginator(s.IAM, &iam.ListRolesInput{})
	list, err := account.All(ctx, pages, func(page *iam.ListRolesOutput) (list []untagged) {
		for _, role := range page.Roles {
			list = append(list, untagged{
				item:   item{kind: "IAM role", id: text(role.RoleName), arn: text(role.Arn), order: orderRoles, remove: s.deleteRole(role.RoleName)},
				needed: s.namedForCluster(text(role.RoleName)),
				readTags: func(ctx context.Context) (tags, error) {
					result, err := s.IAM.GetRole(ctx, &iam.GetRoleInput{RoleName: role.RoleName})
					if err != nil {
						return nil, err
					}
					return iamTags(result.Role.Tags), nil
				},
			})
		}
		return list
	})
	if err != nil {
		return nil, err
	}
	return s.withTags(ctx, list)
}

// deleteRole first takes away all that is attached to the role, as IAM demands.
func (s *Sweep) deleteRole(role *string) step {
	return func(ctx context.Context) error {
		return inSequence(
			forAll(iam.NewListInstanceProfilesForRolePaginator(s.IAM, &iam.ListInstanceProfilesForRoleInput{RoleName: role}),
				func(page *iam.ListInstanceProfilesForRoleOutput) []types.InstanceProfile {
					return page.InstanceProfiles
				},
				func(profile types.InstanceProfile) step {
					return s.removeFromProfile(role, profile.InstanceProfileName)
				}),
			forAll(iam.NewListRolePoliciesPaginator(s.IAM, &iam.ListRolePoliciesInput{RoleName: role}),
				func(page *iam.ListRolePoliciesOutput) []string { return page.PolicyNames },
				func(policy string) step {
					return call(s.IAM.DeleteRolePolicy, &iam.DeleteRolePolicyInput{RoleName: role, PolicyName: &policy})
				}),
			forAll(iam.NewListAttachedRolePoliciesPaginator(s.IAM, &iam.ListAttachedRolePoliciesInput{RoleName: role}),
				func(page *iam.ListAttachedRolePoliciesOutput) []types.AttachedPolicy { return page.AttachedPolicies },
				func(policy types.AttachedPolicy) step {
					return call(s.IAM.DetachRolePolicy, &iam.DetachRolePolicyInput{RoleName: role, PolicyArn: policy.PolicyArn})
				}),
			call(s.IAM.DeleteRole, &iam.DeleteRoleInput{RoleName: role}),
		)(ctx)
	}
}

// users are made by software in a cluster, to give its parts their own keys.
func (s *Sweep) users(ctx context.Context, _ scope) ([]item, error) {
	pages := iam.NewListUsersPaginator(s.IAM, &iam.ListUsersInput{})
	list, err := account.All(ctx, pages, func(page *iam.ListUsersOutput) (list []untagged) {
		for _, user := range page.Users {
			list = append(list, untagged{
				item:   item{kind: "IAM user", id: text(user.UserName), arn: text(user.Arn), order: orderRoles, remove: s.deleteUser(user.UserName)},
				needed: s.namedForCluster(text(user.UserName)),
				readTags: func(ctx context.Context) (tags, error) {
					result, err := s.IAM.GetUser(ctx, &iam.GetUserInput{UserName: user.UserName})
					if err != nil {
						return nil, err
					}
					return iamTags(result.User.Tags), nil
				},
			})
		}
		return list
	})
	if err != nil {
		return nil, err
	}
	return s.withTags(ctx, list)
}

func (s *Sweep) deleteUser(user *string) step {
	return func(ctx context.Context) error {
		return inSequence(
			forAll(iam.NewListAccessKeysPaginator(s.IAM, &iam.ListAccessKeysInput{UserName: user}),
				func(page *iam.ListAccessKeysOutput) []types.AccessKeyMetadata { return page.AccessKeyMetadata },
				func(key types.AccessKeyMetadata) step {
					return call(s.IAM.DeleteAccessKey, &iam.DeleteAccessKeyInput{UserName: user, AccessKeyId: key.AccessKeyId})
				}),
			forAll(iam.NewListUserPoliciesPaginator(s.IAM, &iam.ListUserPoliciesInput{UserName: user}),
				func(page *iam.ListUserPoliciesOutput) []string { return page.PolicyNames },
				func(policy string) step {
					return call(s.IAM.DeleteUserPolicy, &iam.DeleteUserPolicyInput{UserName: user, PolicyName: &policy})
				}),
			forAll(iam.NewListAttachedUserPoliciesPaginator(s.IAM, &iam.ListAttachedUserPoliciesInput{UserName: user}),
				func(page *iam.ListAttachedUserPoliciesOutput) []types.AttachedPolicy { return page.AttachedPolicies },
				func(policy types.AttachedPolicy) step {
					return call(s.IAM.DetachUserPolicy, &iam.DetachUserPolicyInput{UserName: user, PolicyArn: policy.PolicyArn})
				}),
			forAll(iam.NewListGroupsForUserPaginator(s.IAM, &iam.ListGroupsForUserInput{UserName: user}),
				func(page *iam.ListGroupsForUserOutput) []types.Group { return page.Groups },
				func(group types.Group) step {
					return call(s.IAM.RemoveUserFromGroup, &iam.RemoveUserFromGroupInput{UserName: user, GroupName: group.GroupName})
				}),
			call(s.IAM.DeleteUser, &iam.DeleteUserInput{UserName: user}),
		)(ctx)
	}
}
