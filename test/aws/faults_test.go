//go:build e2e

package aws

import (
	"fmt"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/moto"
)

// TestAnInstallMeetsFaults takes one install through what AWS does and moto would not. No machine boots.
func TestAnInstallMeetsFaults(t *testing.T) {
	t.Parallel()
	endpoint := moto.Start(t, "127.0.0.1", stockImages(t)...)
	seed(t, endpoint)
	before := endpoint.Census(t)
	d := harness.NewDir(t, config("demo", 1, 1))
	inventory := func() inventory { return made(takeInventory(t.Context(), endpoint)) }
	through := func(rules ...moto.Rule) {
		proxy := endpoint.Proxy(t, append(rules, simulator("", nil), quotas(nil))...)
		t.Cleanup(func() { assertDocumented(t, proxy) })
		d.Env = proxy.Env()
		require.NoError(t, os.RemoveAll(d.Join(".openshift_install.log")))
	}

	t.Log("A kill when the master and the group exist, and no answer has reached the state")
	var launched atomic.Int32
	killAt(t, endpoint, d, func(c moto.Call) bool {
		if c.Action == "ec2:RunInstances" || c.Action == "autoscaling:CreateAutoScalingGroup" {
			if launched.Add(1) == 2 {
				endpoint.Repeat(c.Action)(c)
				return true
			}
		}
		return false
	})
	require.Eventually(t, func() bool { return len(inventory().servers) == 2 }, time.Minute, time.Second)
	first := instanceIDs(inventory().servers)

	t.Log("No capacity for the bootstrap machine")
	var refused atomic.Pointer[time.Time]
	through(func(c moto.Call) *moto.Reply {
		if c.Action != "ec2:RunInstances" {
			return nil
		}
		refused.CompareAndSwap(nil, new(time.Now()))
		return c.Fail(http.StatusInternalServerError, "InsufficientInstanceCapacity")
	})
	assert.Contains(t, d.Install("create", "cluster", "--timeout", "6m").Output, "AWS has no t3.small for "+d.InfraID()+"-bootstrap in us-east-1a")
	require.NotNil(t, refused.Load())
	t.Logf("It was said %s after the first refusal", time.Since(*refused.Load()))
	assert.ElementsMatch(t, first, instanceIDs(inventory().servers))

	t.Log("The wait says why a group has no instance")
	through(endpoint.Rewrite("autoscaling:DescribeAutoScalingGroups", "InService", "Terminating"), func(c moto.Call) *moto.Reply {
		if c.Action != "autoscaling:DescribeScalingActivities" {
			return nil
		}
		return &moto.Reply{Status: http.StatusOK, Body: fmt.Sprintf("<R><DescribeScalingActivitiesResult><Activities><member><StartTime>%s</StartTime><Progress>100</Progress>"+
			"<StatusCode>Failed</StatusCode><StatusMessage>No spot capacity</StatusMessage></member></Activities></DescribeScalingActivitiesResult></R>", time.Now().UTC().Format(time.RFC3339))}
	})
	provisionThen(t, d, func(*os.Process) {
		harness.Eventually(t, func(t *assert.CollectT) {
			assert.Contains(t, d.Read(".openshift_install.log"), "-worker could not launch an instance, and tries again: No spot capacity")
		})
	})
	stuck := *inventory().named("-bootstrap")[0].InstanceId

	t.Log("A bootstrap machine that never served is made again, with URLs from a session that began after the apply")
	var applied, renewed atomic.Bool
	through(
		func(c moto.Call) *moto.Reply {
			switch c.Action {
			case "ec2:TerminateInstances":
				applied.Store(true)
			case "sts:AssumeRole":
				renewed.CompareAndSwap(false, applied.Load() && c.Form.Get("DurationSeconds") == "3600")
			}
			return nil
		},
		endpoint.Rewrite("ec2:DescribeInstances", `<launchTime>\d+`, "<launchTime>2020"),
		endpoint.Rewrite("elasticloadbalancing:DescribeTargetHealth", `<State>\w+`, "<State>unhealthy"))
	d.Write("profiles", "[profile keys]\naws_access_key_id = dummy\naws_secret_access_key = dummy\n"+
		"[default]\nsource_profile = keys\nrole_arn = arn:aws:iam::"+moto.AccountID+":role/installer\n")
	d.Env = append(d.Env, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_CONFIG_FILE="+d.Join("profiles"))
	provisionOnly(t, d)
	require.Len(t, inventory().named("-bootstrap"), 1)
	assert.NotEqual(t, stuck, *inventory().named("-bootstrap")[0].InstanceId)
	assert.True(t, renewed.Load())
	assert.Subset(t, instanceIDs(inventory().servers), first)

	through()
	destroy(t, d)
	requireSame(t, before, endpoint.Census(t))
}

func TestDestroyFindsWhatIsListedLate(t *testing.T) {
	endpoint := moto.Start(t, "127.0.0.1")
	before := endpoint.Census(t)
	late := owner(t, endpoint, firstID)
	var once sync.Once
	proxy := endpoint.Proxy(t, func(c moto.Call) *moto.Reply {
		// This is a listing's last request.
		if c.Action == "ec2:DescribeTags" {
			once.Do(func() {
				made(late.ec2.AllocateAddress(t.Context(), &ec2.AllocateAddressInput{TagSpecifications: late.as("elastic-ip")}))
			})
		}
		return nil
	})
	destroy(t, lostDir(t, proxy.Endpoint, firstID))
	requireSame(t, before, endpoint.Census(t))
}
