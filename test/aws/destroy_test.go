//go:build e2e

package aws

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/moto"
)

// The second cluster has the same name and domain, and an infra ID that starts with the first one's.
const (
	firstID  = "demo-aaaaa"
	secondID = "demo-aaaaa-b"
)

// busyAccount is a moto in which others were first.
type busyAccount struct {
	moto.Endpoint
	publicZone string
	second     cluster
	// shared is a network of the user's own.
	shared network
}

func newBusyAccount(t testing.TB) busyAccount {
	a := busyAccount{Endpoint: moto.Start(t, "127.0.0.1", stockImages(t)...)}
	a.publicZone = seed(t, a.Endpoint)
	second := owner(t, a.Endpoint, secondID)
	a.second = second.cluster(second.network())
	a.second.addBootstrap()
	a.second.addLeftovers()

	others := stranger(t, a.Endpoint, firstID+"-not")
	a.shared = others.network()
	others.occupy(a.shared)
	others.role("-role")
	stranger(t, a.Endpoint, "audit").role("")
	others.bucket("-bucket")
	for _, name := range []string{"www.example.com", "api.other.example.com", "wiki." + demoDomain} {
		others.alias(a.publicZone, name, a.second.external)
	}
	return a
}

// lostDir is a directory that has nothing but a metadata.json written by hand.
func lostDir(t testing.TB, endpoint moto.Endpoint, infraID string) *harness.Dir {
	d := harness.NewDir(t, config("demo", 3, 3))
	d.Write("metadata.json", fmt.Sprintf(`{"infraID": %q, "aws": {"region": %q, "clusterDomain": %q, "identifier": [{"kubernetes.io/cluster/%[1]s": "owned"}]}}`,
		infraID, moto.Region, demoDomain))
	d.Env = endpoint.Env()
	// The harness need not destroy again: all goes with moto.
	t.Cleanup(func() { _ = os.Remove(d.Join("metadata.json")) })
	return d
}

// anywhere runs the installer with no install directory.
func anywhere(t testing.TB, endpoint moto.Endpoint, args ...string) harness.Result {
	cmd := exec.Command(harness.Installer(t), append(args, "--platform", "aws", "--region", moto.Region)...)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), endpoint.Env()...)
	return harness.Run(cmd)
}

func destroy(t testing.TB, d *harness.Dir) {
	t.Helper()
	require.Contains(t, d.Install("destroy", "cluster", "--timeout", "4m").OK(t), "Uninstallation complete!")
}

// requireSame shows only the lines that differ: a census is long.
func requireSame(t testing.TB, before, after []string) {
	t.Helper()
	without := func(all, some []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(all), func(line string) bool { return slices.Contains(some, line) }), "\n")
	}
	if !slices.Equal(before, after) {
		t.Fatalf("the account has changed\nlost:\n%s\nleft over:\n%s", without(before, after), without(after, before))
	}
}

func TestDestroy(t *testing.T) {
	a := newBusyAccount(t)
	// Each case starts from the account as the one before left it.
	leavesNoTrace := func(name string, test func(*testing.T, maker)) {
		before := a.Census(t)
		t.Run(name, func(t *testing.T) {
			test(t, owner(t, a.Endpoint, firstID))
			requireSame(t, before, a.Census(t))
		})
	}

	leavesNoTrace("through a strict proxy", func(t *testing.T, m maker) {
		c := m.cluster(m.network())
		c.publish(a.publicZone)
		c.addBootstrap()
		c.addLeftovers()
		untagged := stranger(t, a.Endpoint, "untagged")
		untagged.occupy(c.network)
		untagged.workers(c.network, c.masterGroup)

		proxy := a.Strict(t)
		destroy(t, lostDir(t, proxy.Endpoint, firstID))
		assert.Subset(t, documentedActions(t), proxy.Actions())
		// This has no tag and lies in no VPC, so it must still be there.
		made(m.ec2.DeleteLaunchTemplate(t.Context(), &ec2.DeleteLaunchTemplateInput{LaunchTemplateName: &untagged.name}))
	})

	leavesNoTrace("the bootstrap machine alone, then the rest by infra ID", func(t *testing.T, m maker) {
		c := m.cluster(m.network())
		c.publish(a.publicZone)
		before, masters := a.Census(t), made(readTargets(t.Context(), m.elb, c.apiTargets))
		c.addBootstrap()

		d := lostDir(t, a.Endpoint, firstID)
		d.Install("destroy", "bootstrap", "--timeout", "1m").OK(t)
		requireSame(t, before, a.Census(t))
		assert.ElementsMatch(t, masters, made(readTargets(t.Context(), m.elb, c.apiTargets)))

		assert.Contains(t, d.Install("destroy", "cluster", "--dry-run").OK(t), "public record *.apps."+demoDomain)
		requireSame(t, before, a.Census(t))
		anywhere(t, a.Endpoint, "destroy", "cluster", "--infra-id", firstID).OK(t)
	})

	leavesNoTrace("the records of a balancer that was deleted by hand", func(t *testing.T, m maker) {
		c := m.cluster(m.network())
		c.publish(a.publicZone)
		external := made(m.elb.DescribeLoadBalancers(t.Context(), &elb.DescribeLoadBalancersInput{Names: []string{"ext-" + firstID}})).LoadBalancers[0]
		made(m.elb.DeleteLoadBalancer(t.Context(), &elb.DeleteLoadBalancerInput{LoadBalancerArn: external.LoadBalancerArn}))
		destroy(t, lostDir(t, a.Endpoint, firstID))
	})

	// From here on, the public records of that name are the second cluster's.
	a.second.publish(a.publicZone)
	_, usersTargets := stranger(t, a.Endpoint, "users").balancer(a.shared, "")

	leavesNoTrace("in a shared VPC", func(t *testing.T, m maker) {
		c := m.cluster(a.shared)
		made(m.ec2.CreateTags(t.Context(), &ec2.CreateTagsInput{
			Resources: slices.Concat(c.private, c.public), Tags: []ec2types.Tag{{Key: new("kubernetes.io/cluster/" + firstID), Value: new("shared")}},
		}))
		m.register(usersTargets, c.masters[0].PrivateIpAddress)
		m.register(usersTargets, new("10.0.100.200"))

		destroy(t, lostDir(t, a.Endpoint, firstID))
		assert.Equal(t, []string{"10.0.100.200"}, made(readTargets(t.Context(), m.elb, usersTargets)))
	})

	leavesNoTrace("a network in which another cluster lives stays", func(t *testing.T, m maker) {
		n := m.network()
		owner(t, a.Endpoint, "tenant").cluster(n)
		stranger(t, a.Endpoint, "untagged").occupy(n)
		before := a.Census(t)

		d := lostDir(t, a.Endpoint, firstID)
		result := d.Install("destroy", "cluster")
		assert.Equal(t, 1, result.Code)
		assert.Contains(t, result.Output, "cluster tenant has")
		requireSame(t, before, a.Census(t))

		destroy(t, lostDir(t, a.Endpoint, "tenant"))
		destroy(t, d)
	})

	leavesNoTrace("denials", func(t *testing.T, m maker) {
		m.role("-master")
		m.bucket("-registry")
		for _, action := range []string{"ec2:DescribeVolumes", "iam:GetRole", "s3:GetBucketTagging", "route53:ListHostedZones", "iam:DeleteRole"} {
			d := lostDir(t, a.Proxy(t, moto.Deny(action)).Endpoint, firstID)
			result := d.Install("destroy", "cluster", "--timeout", "1m")
			assert.Equal(t, 1, result.Code, action)
			assert.Contains(t, result.Output, action)
			assert.NotContains(t, result.Output, "deadline")
			assert.FileExists(t, d.Join("metadata.json"))
		}

		shielded := a.Proxy(t, func(c moto.Call) *moto.Reply {
			if c.Action == "iam:GetRole" && c.Form.Get("RoleName") == "audit" {
				return c.Fail(http.StatusForbidden, "AccessDenied")
			}
			return nil
		})
		destroy(t, lostDir(t, shielded.Endpoint, firstID))
	})

	leavesNoTrace("what somebody else deletes first is gone", func(t *testing.T, m maker) {
		c := m.cluster(m.network())
		c.addBootstrap()
		// moto crashes on a second delete of an autoscaling group.
		twice := a.Proxy(t, a.Repeat("ec2:Delete", "ec2:Release", "ec2:Detach", "ec2:Disassociate", "ec2:Revoke", "iam:Delete", "elasticloadbalancing:Delete"))
		output := lostDir(t, twice.Endpoint, firstID).Install("destroy", "cluster", "--log-level", "debug", "--timeout", "1m").OK(t)
		assert.NotContains(t, output, "api error")
	})

	leavesNoTrace("an empty identifier is refused", func(t *testing.T, _ maker) {
		d := lostDir(t, a.Endpoint, firstID)
		d.Edit("metadata.json", `"identifier": [`, `"identifier": [{}, `)
		result := d.Install("destroy", "cluster")
		assert.Equal(t, 1, result.Code)
		assert.Contains(t, result.Output, "would match everything")
	})
}

func TestListClusters(t *testing.T) {
	a := newBusyAccount(t)
	// Of this one only an address is left, and addresses have no age.
	m := owner(t, a.Endpoint, firstID)
	made(m.ec2.AllocateAddress(t.Context(), &ec2.AllocateAddressInput{TagSpecifications: m.as("elastic-ip")}))
	stranger(t, a.Endpoint, "borrower").with("kubernetes.io/cluster/borrower", "shared").securityGroup(a.shared, "-group")

	var found []platform.Found
	require.NoError(t, json.Unmarshal([]byte(anywhere(t, a.Strict(t).Endpoint, "list", "clusters", "-o", "json").OK(t)), &found))
	require.Len(t, found, 2)
	assert.Equal(t, firstID, found[0].InfraID)
	assert.Zero(t, found[0].Created)
	assert.Equal(t, secondID, found[1].InfraID)
	assert.NotZero(t, found[1].Created)

	denied := anywhere(t, a.Proxy(t, moto.Deny("ec2:DescribeAddresses")).Endpoint, "list", "clusters")
	assert.Equal(t, 1, denied.Code, denied.Output)
}
