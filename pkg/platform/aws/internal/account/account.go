// Package account opens the SDK's clients for one region of the user's AWS account.
package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/kms"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/servicequotas"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
)

// These outlast half a minute of throttling, and report a wrong endpoint as soon.
const (
	attempts       = 12
	longestBackoff = 5 * time.Second
)

// roleSession is the longest that every role allows. The SDK would ask for 15 minutes.
const roleSession = time.Hour

// Endpoints holds serviceEndpoints: URLs by service name, such as ec2 or elasticloadbalancing.
type Endpoints map[string]string

// Account is a region of an account, as the user's credentials see it.
type Account struct {
	Region      string
	Credentials aws.CredentialsProvider

	AutoScaling *autoscaling.Client
	ClassicELB  *elb.Client
	EC2         EC2
	ELB         *elbv2.Client
	IAM         *iam.Client
	KMS         *kms.Client
	Quotas      *servicequotas.Client
	Route53     *route53.Client
	S3          *s3.Client
	STS         *sts.Client
}

// Open finds credentials by the SDK's usual chain, and fails if there are none.
// An empty region means the one in the user's AWS configuration.
func Open(ctx context.Context, region string, endpoints Endpoints) (*Account, error) {
	cfg, err := config.LoadDefaultConfig(ctx,
		config.WithRegion(region),
		config.WithDefaultRegion("us-east-1"),
		config.WithRetryer(newRetryer),
		config.WithServiceOptions(endpoints.apply),
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) {
			o.Duration = cmp.Or(o.Duration, roleSession)
			// The SDK makes this client before it knows of the endpoints.
			if client, ok := o.Client.(*sts.Client); ok {
				o.Client = sts.New(client.Options(), func(o *sts.Options) { endpoints.apply("", o) })
			}
		}),
		config.WithLogger(logging.Nop{}),
	)
	if missing, ok := errors.AsType[config.SharedConfigProfileNotExistError](err); ok && missing.Profile == Profile() {
		return nil, fmt.Errorf("%w: there is no profile %q; correct AWS_PROFILE, or run `aws configure`", ErrNoCredentials, missing.Profile)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the AWS configuration: %w", err)
	}
	switch _, err := cfg.Credentials.Retrieve(ctx); {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	// An instance's role is the end of the chain, so nothing else was set.
	case err != nil && aws.IsCredentialsProvider(cfg.Credentials, (*ec2rolecreds.Provider)(nil)):
		return nil, fmt.Errorf("%w: set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", ErrNoCredentials)
	case err != nil:
		return nil, fmt.Errorf("the AWS credentials cannot be used (with SSO, run `aws sso login`): %w", err)
	}
	return &Account{
		Region:      cfg.Region,
		Credentials: cfg.Credentials,
		AutoScaling: autoscaling.NewFromConfig(cfg),
		ClassicELB:  elb.NewFromConfig(cfg),
		EC2:         EC2{ec2.NewFromConfig(cfg).Options()},
		ELB:         elbv2.NewFromConfig(cfg),
		IAM:         iam.NewFromConfig(cfg),
		KMS:         kms.NewFromConfig(cfg),
		Quotas:      servicequotas.NewFromConfig(cfg),
		Route53:     route53.NewFromConfig(cfg),
		S3:          s3.NewFromConfig(cfg),
		STS:         sts.NewFromConfig(cfg),
	}, nil
}

// Renew has the next request fetch new credentials, where they are of a kind that can be fetched.
func (a *Account) Renew() {
	if cache, ok := a.Credentials.(*aws.CredentialsCache); ok {
		cache.Invalidate()
	}
}

// ErrNoCredentials is returned by Open when none are configured, as opposed to ones that do not work.
var ErrNoCredentials = errors.New("no AWS credentials were found")

func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.MaxBackoff = attempts, longestBackoff
		// The SDK's retry budget would run out just when throttling is at its worst.
		o.RateLimiter = ratelimit.None
	})
}

func (e Endpoints) apply(_ string, options any) {
	switch o := options.(type) {
	case *autoscaling.Options:
		e.override(&o.BaseEndpoint, "autoscaling")
	case *ec2.Options:
		e.override(&o.BaseEndpoint, "ec2")
	case *elb.Options:
		e.override(&o.BaseEndpoint, "elasticloadbalancing")
	case *elbv2.Options:
		e.override(&o.BaseEndpoint, "elasticloadbalancing")
	case *iam.Options:
		e.override(&o.BaseEndpoint, "iam")
	case *kms.Options:
		e.override(&o.BaseEndpoint, "kms")
	case *route53.Options:
		e.override(&o.BaseEndpoint, "route53")
	case *s3.Options:
		e.override(&o.BaseEndpoint, "s3")
		// An endpoint of the user's own seldom has a DNS name for each bucket.
		o.UsePathStyle = o.BaseEndpoint != nil
	case *servicequotas.Options:
		e.override(&o.BaseEndpoint, "servicequotas")
	case *sts.Options:
		e.override(&o.BaseEndpoint, "sts")
	}
}

func (e Endpoints) override(endpoint **string, service string) {
	if url, ok := e[service]; ok {
		*endpoint = &url
	}
}

// Denied reports whether the caller lacks a permission.
func Denied(err error) bool {
	return HasCode(err, "AccessDenied", "AccessDeniedException", "UnauthorizedOperation")
}

// HasCode reports whether AWS answered with one of these error codes.
func HasCode(err error, codes ...string) bool {
	answer, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.Contains(codes, answer.ErrorCode())
}
