package moto

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	pageSize      = 2
	throttleEvery = 9
)

// Strict starts a proxy that is as hard to please as AWS: it throttles, it pages by two, it is slow to
// release what was in use, and it fails the test on a delete that AWS would refuse for its order.
func (e Endpoint) Strict(t testing.TB) *Proxy {
	return e.Proxy(t, throttle(), e.enforceOrder(t), linger(), e.Paginate(t))
}

func throttle() Rule {
	var calls atomic.Int64
	return func(c Call) *Reply {
		switch {
		case calls.Add(1)%throttleEvery != 0:
			return nil
		case strings.HasPrefix(c.Action, "ec2:"):
			return c.Fail(http.StatusServiceUnavailable, "RequestLimitExceeded")
		case strings.HasPrefix(c.Action, "s3:"):
			return c.Fail(http.StatusServiceUnavailable, "SlowDown")
		}
		return c.Fail(http.StatusBadRequest, "Throttling")
	}
}

// linger refuses the first delete of a security group, as AWS does while a balancer's interfaces remain.
func linger() Rule {
	return FailOnce("ec2:DeleteSecurityGroup", http.StatusBadRequest, "DependencyViolation")
}

// dependencies are those that moto does not enforce: the parameter names something that no holder may mention.
var dependencies = map[string]struct {
	parameter string
	holders   []listing
}{
	"ec2:DeleteSubnet":           {"SubnetId", []listing{instances, natGateways, interfaces, balancers, oldBalancers}},
	"ec2:DeleteSecurityGroup":    {"GroupId", []listing{instances, interfaces, balancers, oldBalancers, securityGroups}},
	"ec2:DeleteNetworkInterface": {"NetworkInterfaceId", []listing{instances, natGateways}},
	"ec2:ReleaseAddress":         {"AllocationId", []listing{natGateways}},
	"ec2:DetachInternetGateway":  {"VpcId", []listing{instances, natGateways, balancers, oldBalancers}},
	"ec2:DeleteVpc":              {"VpcId", []listing{vpcEndpoints, interfaces, securityGroups}},
	"ec2:DeleteDhcpOptions":      {"DhcpOptionsId", []listing{vpcs}},
	"ec2:DeleteSnapshot":         {"SnapshotId", []listing{images}},
}

func (e Endpoint) enforceOrder(t testing.TB) Rule {
	return func(c Call) *Reply {
		dependency := dependencies[c.Action]
		id := c.Form.Get(dependency.parameter)
		for _, l := range dependency.holders {
			holders, err := e.items(l)
			assert.NoError(t, err)
			for _, holder := range holders {
				// A group does not hold itself, and the default one goes with its VPC.
				harmless := l == securityGroups && (holder.find("groupId").Text == id || c.Action == "ec2:DeleteVpc" && holder.find("groupName").Text == "default")
				if holder.mentions(id) && !harmless {
					t.Errorf("%s of %s came too early: %s has %s", c.Action, id, l.list, holder)
					return c.Fail(http.StatusBadRequest, "DependencyViolation")
				}
			}
		}
		return nil
	}
}

// paged are the listings that the proxy cuts up itself. DescribeAddresses has no pages.
var paged = append(slices.DeleteFunc(slices.Clone(everything), func(l listing) bool { return l == addresses }),
	listing{ec2, "DescribeInstanceTypeOfferings", "instanceTypeOfferingSet"},
	listing{ec2, "DescribeSecurityGroupRules", "securityGroupRuleSet"},
	listing{ec2, "DescribeTags", "tagSet"},
	listing{iam, "ListRolePolicies", "PolicyNames"},
	listing{iam, "ListUserPolicies", "PolicyNames"},
)

// sizeParameters make moto cut up the other listings.
var sizeParameters = map[string]string{
	"route53:ListHostedZones":        "maxitems",
	"route53:ListResourceRecordSets": "maxitems",
	"s3:ListBucketVersions":          "max-keys",
}

// Paginate gives every listing two items at a time. The test fails if that never came to a second page.
func (e Endpoint) Paginate(t testing.TB) Rule {
	var continued atomic.Bool
	t.Cleanup(func() { assert.True(t, continued.Load(), "no second page was asked for") })
	return func(c Call) *Reply {
		query := c.request.URL.Query()
		if size, ok := sizeParameters[c.Action]; ok {
			if query.Has("marker") {
				continued.Store(true)
			}
			query.Set(size, strconv.Itoa(pageSize))
			c.request.URL.RawQuery = query.Encode()
			return nil
		}
		n := slices.IndexFunc(paged, func(l listing) bool {
			return c.Action == l.name+":"+l.action && c.Form.Get("Version") == l.version || l == buckets && c.Action == "s3:ListAllMyBuckets"
		})
		if n < 0 {
			return nil
		}
		l := paged[n]
		start, _ := strconv.Atoi(c.Form.Get(l.token) + query.Get(l.token)) // the first page has no token
		if start > 0 {
			continued.Store(true)
		}
		c.Form.Del(l.token)
		answer, err := e.ask(l.api, l.action, c.Form)
		if err != nil {
			// moto gives the same error to the request itself.
			assert.Zero(t, start, err)
			return nil
		}
		return &Reply{http.StatusOK, l.page(answer, start).String()}
	}
}

func (l listing) page(answer *node, start int) *node {
	list, result := answer.find(l.list), answer
	if wrapped := answer.find(l.action + "Result"); len(wrapped.Children) > 0 {
		result = wrapped
	}
	total := len(list.Children)
	end := min(start+pageSize, total)
	list.Children = list.Children[min(start, total):end]
	if end < total {
		result.set(l.next, strconv.Itoa(end))
		result.set("IsTruncated", "true")
	}
	return answer
}
