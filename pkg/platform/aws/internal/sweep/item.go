package sweep

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"

	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

// The order of deletion. What costs most goes first, and the network last.
const (
	orderGroups = iota // before their instances, which they would replace
	orderInstances
	orderRecords // before the balancers, which are all that marks them as ours
	orderBalancers
	orderImages
	orderLoose // nothing that is left depends on these
	orderRoles
	orderTenants
	orderGateways
	orderInterfaces
	orderRules
	orderReferences
	orderSecurityGroups
	orderRouting
	orderSubnets
	orderACLs
	orderVPCs
	orderLast
)

// The SDK's waiters look every 15 seconds at best, which is longer than most waits.
const (
	pollInterval = 3 * time.Second
	longestWait  = 10 * time.Minute
)

// item is something that a listing found. It may be anybody's.
type item struct {
	kind, id string
	// arn is set where id is only a name.
	arn   string
	order int
	tags  tags
	vpc   string
	// subnet is set on an autoscaling group, which does not name its VPC.
	subnet  string
	created time.Time
	// address is an instance's private address, or a balancer's DNS name.
	address string
	remove  step
}

func (i item) String() string { return i.resource().String() }

func (i item) resource() platform.Resource {
	name := i.id
	if label := i.tags["Name"]; label != "" && label != i.id {
		name = fmt.Sprintf("%s (%s)", i.id, label)
	}
	return platform.Resource{
		Kind: i.kind, Name: name, Order: i.order, Bootstrap: i.tags.bootstrap(),
		Delete: func(ctx context.Context) error {
			err := unlessGone(i.remove(ctx))
			if account.Denied(err) || account.HasCode(err, "OperationNotPermitted") {
				return fmt.Errorf("%w: %w", platform.ErrRefused, err)
			}
			return err
		},
	}
}

// unlessGone drops the error with which a service says that there is no such thing.
func unlessGone(err error) error {
	answer, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return err
	}
	switch code := answer.ErrorCode(); {
	case strings.Contains(code, "NotFound"), strings.HasPrefix(code, "NoSuch"),
		code == "Gateway.NotAttached", code == "InvalidAMIID.Unavailable",
		// Auto Scaling and Route 53 have no code for it.
		(code == "ValidationError" || code == "InvalidChangeBatch") && strings.Contains(answer.ErrorMessage(), "not found"):
		return nil
	}
	return err
}

// step is a removal, or a part of one.
type step func(context.Context) error

// call is a step that takes one request.
func call[In, Out, Options any](operation func(context.Context, *In, ...func(*Options)) (Out, error), input *In) step {
	return func(ctx context.Context) error {
		_, err := operation(ctx, input)
		return err
	}
}

// inSequence joins steps, any of which may have been taken before.
func inSequence(steps ...step) step {
	return func(ctx context.Context) error {
		for _, step := range steps {
			if err := unlessGone(step(ctx)); err != nil {
				return err
			}
		}
		return nil
	}
}

// forAll takes a step for everything in a listing.
func forAll[Page, Options, T any](pages account.Paginator[Page, Options], pick func(Page) []T, each func(T) step) step {
	return func(ctx context.Context) error {
		all, err := account.All(ctx, pages, pick)
		if err != nil {
			return err
		}
		var steps []step
		for _, one := range all {
			steps = append(steps, each(one))
		}
		return inSequence(steps...)(ctx)
	}
}

func text(s *string) string { return aws.ToString(s) }
