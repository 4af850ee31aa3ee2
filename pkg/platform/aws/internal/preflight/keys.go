package preflight

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	kmstypes "github.com/aws/aws-sdk-go-v2/service/kms/types"

	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

// scalingRole launches a group's instances. Its own policy allows nothing on a customer's key.
const scalingRole = "AWSServiceRoleForAutoScaling"

// anyPrincipal finds a statement for everybody, whose conditions only AWS can judge.
var anyPrincipal = regexp.MustCompile(`"(AWS|Principal)"\s*:\s*"\*"`)

func (c Checks) keys(ctx context.Context, d Demand) (problems []string, err error) {
	for _, key := range unique(d.GroupKeys) {
		what := "the key"
		if key == "" {
			found, err := c.EC2.GetEbsDefaultKmsKeyId(ctx, &ec2.GetEbsDefaultKmsKeyIdInput{})
			if err != nil {
				return problems, err
			}
			what, key = "the account's default key for EBS,", aws.ToString(found.KmsKeyId)
		}
		arn, failed := c.keyClosedToGroups(ctx, key)
		if err = errors.Join(err, failed); arn != "" {
			problems = append(problems, fmt.Sprintf("Auto Scaling may not use %s %s, so no worker would start; run `aws kms create-grant --key-id %[2]s "+
				"--grantee-principal <the ARN of the role %s> --operations Encrypt Decrypt ReEncryptFrom ReEncryptTo GenerateDataKey "+
				"GenerateDataKeyWithoutPlaintext DescribeKey CreateGrant`", what, arn, scalingRole))
		}
	}
	return problems, err
}

// keyClosedToGroups returns the key's ARN if neither its policy nor a grant can admit the role.
func (c Checks) keyClosedToGroups(ctx context.Context, key string) (string, error) {
	if strings.HasSuffix(key, "alias/aws/ebs") {
		return "", nil
	}
	client := kms.New(c.KMS.Options(), func(o *kms.Options) { o.RetryMaxAttempts = fewAttempts })
	described, err := client.DescribeKey(ctx, &kms.DescribeKeyInput{KeyId: &key})
	if err != nil || described.KeyMetadata.KeyManager == kmstypes.KeyManagerTypeAws {
		return "", err
	}
	arn := described.KeyMetadata.Arn
	grants, err := account.All(ctx, kms.NewListGrantsPaginator(client, &kms.ListGrantsInput{KeyId: arn}),
		func(page *kms.ListGrantsOutput) []kmstypes.GrantListEntry { return page.Grants })
	if err != nil || slices.ContainsFunc(grants, func(g kmstypes.GrantListEntry) bool {
		return strings.HasSuffix(aws.ToString(g.GranteePrincipal), scalingRole)
	}) {
		return "", err
	}
	policy, err := client.GetKeyPolicy(ctx, &kms.GetKeyPolicyInput{KeyId: arn, PolicyName: new("default")})
	if err != nil || strings.Contains(aws.ToString(policy.Policy), scalingRole) || anyPrincipal.MatchString(aws.ToString(policy.Policy)) {
		return "", err
	}
	return *arn, nil
}
