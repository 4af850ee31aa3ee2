package preflight

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/installer/installer/pkg/platform/aws/internal/account"
	"github.com/installer/installer/pkg/platform/internal/checks"
)

// Uses says which of the optional statements a cluster needs.
type Uses struct{ NewVPC, AddonPolicies bool }

// Permissions simulates the caller's policies for all that an install and its destroy do.
func (c Checks) Permissions(ctx context.Context, uses Uses) error {
	return checks.Run(ctx, c.Log, checks.Check{What: "the permissions", Run: func(ctx context.Context) ([]string, error) {
		caller, err := c.STS.GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
		if account.HasCode(err, "InvalidClientTokenId", "SignatureDoesNotMatch", "ExpiredToken") {
			return []string{fmt.Sprintf("AWS does not accept the credentials in %s; renew them, or enable that region: %v", c.Region, err)}, nil
		}
		if err != nil {
			return nil, err
		}
		principal, err := c.principal(ctx, *caller.Arn)
		if err != nil || principal == "" {
			return nil, err
		}
		return c.simulate(ctx, principal, requiredActions(uses))
	}})
}

// principal returns the user or role that has the caller's policies. The root user has none, and needs none.
func (c Checks) principal(ctx context.Context, caller string) (string, error) {
	parsed, err := arn.Parse(caller)
	if err != nil {
		return "", err
	}
	switch parts := strings.Split(parsed.Resource, "/"); parts[0] {
	case "root":
		return "", nil
	case "assumed-role":
		// The caller's ARN lacks the role's path, which the roles of SSO have.
		role, err := c.IAM.GetRole(ctx, &iam.GetRoleInput{RoleName: &parts[1]})
		if err != nil {
			return "", err
		}
		return *role.Role.Arn, nil
	}
	return caller, nil
}

func (c Checks) simulate(ctx context.Context, principal string, actions []string) ([]string, error) {
	simulator := iam.New(c.IAM.Options(), func(o *iam.Options) { o.RetryMaxAttempts = fewAttempts })
	pages := iam.NewSimulatePrincipalPolicyPaginator(simulator, &iam.SimulatePrincipalPolicyInput{
		PolicySourceArn: &principal, ActionNames: actions, MaxItems: aws.Int32(1000),
		ContextEntries: []types.ContextEntry{{
			ContextKeyName: aws.String("aws:RequestedRegion"), ContextKeyType: types.ContextKeyTypeEnumString, ContextKeyValues: []string{c.Region},
		}},
	})
	results, err := account.All(ctx, pages, func(page *iam.SimulatePrincipalPolicyOutput) []types.EvaluationResult { return page.EvaluationResults })
	if err != nil {
		return nil, err
	}
	var denied, unclear []string
	for _, result := range results {
		switch organization := result.OrganizationsDecisionDetail; {
		case result.EvalDecision == types.PolicyEvaluationDecisionTypeAllowed:
		// The simulator denies what hangs on a condition that it cannot judge, and it judges none of an organization's.
		case len(result.MissingContextValues) > 0, organization != nil && !organization.AllowedByOrganizations:
			unclear = append(unclear, *result.EvalActionName)
		default:
			denied = append(denied, *result.EvalActionName)
		}
	}
	if len(unclear) > 0 {
		err = fmt.Errorf("conditions or the organization's policies decide on %s", strings.Join(unclear, ", "))
	}
	if len(denied) == 0 {
		return nil, err
	}
	return []string{fmt.Sprintf("%s lacks %s. Give it the policy in docs/aws-permissions.md. "+
		"If it has these for certain resources only, set OPENSHIFT_INSTALL_SKIP_PREFLIGHT_VALIDATIONS=1", principal, strings.Join(denied, ", "))}, err
}

func requiredActions(uses Uses) (actions []string) {
	for _, s := range policy {
		if s.need == always || s.need == forNewVPC && uses.NewVPC || s.need == forAddons && uses.AddonPolicies {
			actions = append(actions, s.actions...)
		}
	}
	return unique(actions)
}
