//go:build e2e

package aws

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/kms"
	kmstypes "github.com/aws/aws-sdk-go-v2/service/kms/types"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/platform"
	awsplatform "github.com/installer/installer/pkg/platform/aws"
	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/moto"
)

// documentedActions are those of the policy that users are told to give, and those that the identity itself needs no permission for.
func documentedActions(t testing.TB) []string {
	page, err := os.ReadFile("../../docs/aws-permissions.md")
	require.NoError(t, err)
	actions := []string{"sts:GetCallerIdentity", "sts:AssumeRole"}
	for _, match := range regexp.MustCompile(`"([a-z0-9]+:[A-Z]\w+)"`).FindAllStringSubmatch(string(page), -1) {
		actions = append(actions, match[1])
	}
	return actions
}

// simulator stands in for IAM's, which moto lacks. Denials has the rest of each denied action's result.
func simulator(principal string, denials map[string]string) moto.Rule {
	return func(c moto.Call) *moto.Reply {
		if c.Action != "iam:SimulatePrincipalPolicy" {
			return nil
		}
		if !strings.HasSuffix(c.Form.Get("PolicySourceArn"), principal) || !c.Form.Has("ContextEntries.member.1.ContextKeyValues.member.1") {
			return c.Fail(http.StatusBadRequest, "InvalidInput")
		}
		var results string
		for name, values := range c.Form {
			if !strings.HasPrefix(name, "ActionNames.") {
				continue
			}
			decision := "allowed"
			detail, denied := denials[values[0]]
			if denied {
				decision = "implicitDeny"
			}
			results += fmt.Sprintf("<member><EvalActionName>%s</EvalActionName><EvalDecision>%s</EvalDecision>%s</member>", values[0], decision, detail)
		}
		return &moto.Reply{Status: http.StatusOK, Body: "<R><SimulatePrincipalPolicyResult><EvaluationResults>" + results + "</EvaluationResults></SimulatePrincipalPolicyResult></R>"}
	}
}

// quotas stands in for Service Quotas. Those without a limit here have only a default, which is ample.
func quotas(limits map[string]int) moto.Rule {
	return func(c moto.Call) *moto.Reply {
		var request struct{ QuotaCode string }
		if !strings.HasPrefix(c.Action, "servicequotas:") || json.Unmarshal(c.Body, &request) != nil {
			return nil
		}
		limit, applied := limits[request.QuotaCode]
		if !applied {
			if c.Action == "servicequotas:GetServiceQuota" {
				return c.Fail(http.StatusBadRequest, "NoSuchResourceException")
			}
			limit = 1000
		}
		return &moto.Reply{Status: http.StatusOK, Body: fmt.Sprintf(`{"Quota": {"Value": %d}}`, limit)}
	}
}

func callerIs(arn string) moto.Rule {
	return func(c moto.Call) *moto.Reply {
		if c.Action != "sts:GetCallerIdentity" {
			return nil
		}
		return &moto.Reply{Status: http.StatusOK, Body: "<R><GetCallerIdentityResult><Arn>" + arn + "</Arn></GetCallerIdentityResult></R>"}
	}
}

func TestChecks(t *testing.T) {
	a := newBusyAccount(t)
	a.second.publish(a.publicZone)
	m := stranger(t, a.Endpoint, "user")
	m.privateZone(a.shared)
	made(m.iam.CreateRole(t.Context(), &iam.CreateRoleInput{RoleName: new("admin"), Path: new("/sso/"), AssumeRolePolicyDocument: new("{}")}))
	before := a.Census(t)

	demo := config("demo", 3, 3)
	inSubnets := strings.Replace(demo, "{region:", "{subnets: ["+strings.Join(slices.Concat(a.shared.private, a.shared.public), ", ")+"], region:", 1)
	const taken = "already has a record api." + demoDomain
	allowed, ample := simulator("", nil), quotas(nil)
	withWorkers := func(settings string) string {
		return strings.Replace(demo, "name: worker,", "name: worker, platform: {aws: {"+settings+"}},", 1)
	}
	defaultKeyIs := func(arn string) moto.Rule {
		return func(c moto.Call) *moto.Reply {
			if c.Action != "ec2:GetEbsDefaultKmsKeyId" {
				return nil
			}
			return &moto.Reply{Status: http.StatusOK, Body: "<R><kmsKeyId>" + arn + "</kmsKeyId></R>"}
		}
	}
	keys := kms.NewFromConfig(a.Config())
	closed, granted := *made(keys.CreateKey(t.Context(), &kms.CreateKeyInput{})).KeyMetadata.Arn, *made(keys.CreateKey(t.Context(), &kms.CreateKeyInput{})).KeyMetadata.Arn
	made(keys.CreateGrant(t.Context(), &kms.CreateGrantInput{
		KeyId: &granted, Operations: []kmstypes.GrantOperation{"CreateGrant"},
		GranteePrincipal: new("arn:aws:iam::" + moto.AccountID + ":role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling"),
	}))

	for _, c := range []struct {
		name, config string
		rules        []moto.Rule
		says, omits  []string
	}{
		{
			"the records of another cluster", demo, []moto.Rule{allowed, ample},
			[]string{taken, "already has a record *.apps." + demoDomain}, []string{"Could not check", "wiki", "quota"},
		},
		{
			"a private zone of that name in the user's VPC", inSubnets,
			[]moto.Rule{simulator("", map[string]string{"ec2:CreateVpc": ""}), quotas(map[string]int{"L-F678F1CE": 0})},
			[]string{"already has a private zone " + demoDomain}, []string{"CreateVpc", "VPCs:"},
		},
		{
			"a VPC without DNS, with its own resolver and a full subnet", inSubnets,
			[]moto.Rule{
				allowed, ample, a.Rewrite("ec2:DescribeVpcAttribute", "true", "false"), a.Rewrite("ec2:DescribeDhcpOptions", "domain-name<", "domain-name-servers<"),
				a.Rewrite("ec2:DescribeSubnets", `<availableIpAddressCount>\d+`, "<availableIpAddressCount>7"),
			},
			[]string{"enableDnsSupport turned off", "enableDnsHostnames turned off", "only if they forward", "has 7 free addresses"}, []string{"Could not check"},
		},
		{"an arm64 type", withWorkers("type: m6g.large"), []moto.Rule{allowed, ample}, []string{"m6g.large is [arm64]"}, nil},
		{"a Local Zone", withWorkers("type: m5.large, zones: [us-east-1-bos-1a]"), []moto.Rule{allowed, ample}, []string{"us-east-1-bos-1a is a Local"}, nil},
		{"a default key that is closed to groups", demo, []moto.Rule{allowed, ample, defaultKeyIs(closed)}, []string{"create-grant --key-id " + closed}, nil},
		{"a default key with a grant", demo, []moto.Rule{allowed, ample, defaultKeyIs(granted)}, []string{taken}, []string{"create-grant", "Could not check"}},
		{
			"no public zone", strings.Replace(demo, "example.com", "example.org", 1), []moto.Rule{allowed, ample},
			[]string{"no public zone example.org", "publish: Internal"}, nil,
		},
		{
			"a type that is not offered", strings.Replace(demo, "name: worker,", "name: worker, platform: {aws: {type: m5.huge, zones: [us-east-1a]}},", 1),
			[]moto.Rule{allowed, ample}, []string{"offers no instance type m5.huge"}, nil,
		},
		{
			"a type that one zone lacks", strings.Replace(demo, "name: worker,", "name: worker, platform: {aws: {type: m5.large, zones: [us-east-1a, us-east-1e]}},", 1),
			[]moto.Rule{allowed, ample}, []string{"m5.large is not offered in us-east-1e"}, nil,
		},
		{
			"quotas that are one short", demo,
			[]moto.Rule{allowed, quotas(map[string]int{"L-0263D0A3": 8, "L-F678F1CE": 3, "L-A4707A72": 2, "L-69A177A2": 4, "L-1216C47A": 29})},
			[]string{
				"the cluster needs 3, and 6 of the 8", "--quota-code L-0263D0A3 --desired-value 9", "L-F678F1CE --desired-value 4",
				"L-A4707A72 --desired-value 3", "L-69A177A2 --desired-value 5", "L-1216C47A --desired-value 30",
			}, nil,
		},
		{
			"quotas that just do", demo,
			[]moto.Rule{allowed, quotas(map[string]int{"L-0263D0A3": 9, "L-F678F1CE": 4, "L-A4707A72": 3, "L-69A177A2": 5, "L-1216C47A": 30})},
			[]string{taken}, []string{"quota"},
		},
		{
			"spot instances have their own quota", strings.Replace(demo, "name: worker,", "name: worker, platform: {aws: {spotMarketOptions: {}}},", 1),
			[]moto.Rule{allowed, quotas(map[string]int{"L-34B43A08": 5, "L-1216C47A": 24})}, []string{"L-34B43A08 --desired-value 6"}, []string{"L-1216C47A"},
		},
		{
			"a role of SSO that lacks permissions", demo,
			[]moto.Rule{
				callerIs("arn:aws:sts::123456789012:assumed-role/admin/me"), ample,
				simulator(":role/sso/admin", map[string]string{"ec2:CreateVpc": "", "iam:DeleteUser": ""}),
			},
			[]string{"role/sso/admin lacks ec2:CreateVpc.", "docs/aws-permissions.md"}, []string{"DeleteUser"},
		},
		{
			"what the simulator cannot judge warns", demo,
			[]moto.Rule{ample, simulator("", map[string]string{
				"ec2:RunInstances": "<MissingContextValues><member>aws:SourceIp</member></MissingContextValues>",
				"s3:CreateBucket":  "<OrganizationsDecisionDetail><AllowedByOrganizations>false</AllowedByOrganizations></OrganizationsDecisionDetail>",
			})},
			[]string{"Could not check the permissions", "ec2:RunInstances", "s3:CreateBucket", taken}, []string{"lacks"},
		},
		{
			"checks that cannot be run warn", demo, []moto.Rule{moto.Deny("iam:SimulatePrincipalPolicy", "servicequotas:GetServiceQuota")},
			[]string{"Could not check the permissions", "Could not check the quota of VPCs", taken}, nil,
		},
		{
			"the root user is not simulated", demo, []moto.Rule{callerIs("arn:aws:iam::123456789012:root"), moto.Deny("iam:SimulatePrincipalPolicy"), ample},
			[]string{taken}, []string{"Could not check"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			proxy := a.Proxy(t, c.rules...)
			d := harness.NewDir(t, c.config)
			d.Env = proxy.Env()
			result := d.Install("create", "cluster")
			assert.Equal(t, 4, result.Code, result.Output)
			for _, text := range c.says {
				assert.Contains(t, result.Output, text)
			}
			for _, text := range c.omits {
				assert.NotContains(t, result.Output, text)
			}
			assert.Subset(t, documentedActions(t), proxy.Actions())
		})
	}
	requireSame(t, before, a.Census(t))
}

func TestNoCredentialsAndNoTerminal(t *testing.T) {
	d := harness.NewDir(t, config("demo", 1, 1))
	d.Env = append(moto.Start(t, "127.0.0.1").Env(), "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=")
	assert.Contains(t, d.Install("create", "cluster").Output, "no AWS credentials were found: set AWS_PROFILE")
	d.Env = append(d.Env, "AWS_PROFILE=typo")
	assert.Contains(t, d.Install("create", "cluster").Output, "there is no profile")
}

// user types keys, takes the last of any choice, and notes what was offered.
type user struct{ offered map[string][]string }

func (u user) Select(_ context.Context, q platform.Question, options []string) (string, error) {
	u.offered[q.Message] = options
	return options[len(options)-1], nil
}

func (user) Input(context.Context, platform.Question) (string, error) {
	return "AKIAIOSFODNN7EXAMPLE", nil
}

func (user) Password(context.Context, platform.Question) (string, error) {
	return strings.Repeat("s", 40), nil
}

func TestWizard(t *testing.T) {
	endpoint := moto.Start(t, "127.0.0.1")
	m := stranger(t, endpoint, "user")
	domains := []string{"a.example", "b.example", "c.example", "d.example", "e.example"}
	for _, domain := range domains {
		made(m.dns.CreateHostedZone(t.Context(), &route53.CreateHostedZoneInput{Name: &domain, CallerReference: &domain}))
	}
	m.privateZone(m.network())

	file := filepath.Join(t.TempDir(), "credentials")
	const others = "# mine\n[work]\naws_access_key_id = a\naws_secret_access_key = b\n"
	require.NoError(t, os.WriteFile(file, []byte(others), 0o600))
	for _, setting := range append(endpoint.Proxy(t, endpoint.Paginate(t)).Env(), "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_SHARED_CREDENTIALS_FILE="+file) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	log, logged := test.NewNullLogger()
	u := user{offered: map[string][]string{}}

	answers, err := awsplatform.New(log, u).Interview(t.Context(), u)
	require.NoError(t, err)
	assert.Equal(t, domains, u.offered["Base Domain"])
	assert.Contains(t, u.offered["Region"], "eu-west-1")
	assert.Equal(t, "us-west-2", answers.Platform.AWS.Region)
	assert.Equal(t, "e.example", answers.BaseDomain)
	assert.Equal(t, others+"[default]\naws_access_key_id = AKIAIOSFODNN7EXAMPLE\naws_secret_access_key = "+strings.Repeat("s", 40)+"\n", string(made(os.ReadFile(file))))
	assert.Contains(t, logged.LastEntry().Message, file)
}
