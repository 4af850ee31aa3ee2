// Package account opens the SDK's clients for one region of the user's AWS account.
package account

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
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

// attempts outlasts a minute or two of throttling, at the SDK's jittered backoff.
const attempts = 10

// Endpoints holds serviceEndpoints: URLs by service name, such as ec2 or elasticloadbalancing.
type Endpoints map[string]string

// Account is a region of an account, as the user's credentials see it.
type Account struct {
	Region      string
	Credentials aws.CredentialsProvider

	AutoScaling *autoscaling.Client
	ClassicELB  *elb.Client
	EC2         *ec2.Client
	ELB         *elbv2.Client
	IAM         *iam.Client
	Quotas      *servicequotas.Client
	Route53     *route53.Client
	S3          *s3.Client
	STS         *sts.Client
}

// Open finds credentials by the SDK's usual chain, and fails if there are none.
func Open(ctx context.Context, region string, endpoints Endpoints) (*Account, error) {
	cfg, err := config.LoadDefaultConfig(ctx,
		config.WithRegion(region),
		config.WithRetryer(newRetryer),
		config.WithServiceOptions(endpoints.apply),
		config.WithLogger(logging.Nop{}),
	)
	if err != nil {
		return nil, fmt.Errorf("reading the AWS configuration: %w", err)
	}
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return nil, fmt.Errorf("%w: set AWS_PROFILE (after `aws sso login`, if it needs one), "+
			"or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY: %w", ErrNoCredentials, err)
	}
	return &Account{
		Region:      region,
		Credentials: cfg.Credentials,
		AutoScaling: autoscaling.NewFromConfig(cfg),
		ClassicELB:  elb.NewFromConfig(cfg),
		EC2:         ec2.NewFromConfig(cfg),
		ELB:         elbv2.NewFromConfig(cfg),
		IAM:         iam.NewFromConfig(cfg),
		Quotas:      servicequotas.NewFromConfig(cfg),
		Route53:     route53.NewFromConfig(cfg),
		S3:          s3.NewFromConfig(cfg),
		STS:         sts.NewFromConfig(cfg),
	}, nil
}

// ErrNoCredentials is returned by Open when the chain yields nothing.
var ErrNoCredentials = errors.New("no usable AWS credentials")

func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = attempts
		// The SDK's retry budget would run out just when throttling is at its worst.
		o.RateLimiter = ratelimit.None
	})
}

// apply reaches every client, the one with which the SDK assumes a role included.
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

// HasCode reports whether AWS answered with one of these error codes.
func HasCode(err error, codes ...string) bool {
	answer, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.Contains(codes, answer.ErrorCode())
}
