//go:build e2e

package gcp

import (
	"encoding/json"
	"net/http"
	"os"
	"path"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/gcprig"
	"github.com/installer/installer/test/internal/harness"
)

// In this file no machine boots.

const everyField = `apiVersion: v1
baseDomain: example.com
metadata: {name: ` + longName + `}
platform:
  gcp:
    projectID: example-project
    region: us-east1
    userLabels: [{key: cost-center, value: "7536"}]
    defaultMachinePlatform:
      tags: [mine]
      osDisk:
        diskSizeGB: 40
        encryptionKey: {kmsKey: {name: key, keyRing: ring, location: global}, kmsKeyServiceAccount: keys@example-project.iam.gserviceaccount.com}
compute:
- name: a-pool-with-the-longest-name30
  replicas: 1
  platform:
    gcp:
      type: n1-standard-2
      zones: [us-east1-d, us-east1-c]
      osDisk: {diskType: pd-balanced}
      osImage: {project: fedora-coreos-cloud, name: fedora-coreos-stable-1}
      serviceAccount: mine@example-project.iam.gserviceaccount.com
      spot: true
      accelerators: [{type: nvidia-tesla-t4, count: 1}]
`

func TestEveryFieldReachesGoogle(t *testing.T) {
	t.Parallel()
	c := newProject(t)
	c.Add("iam/projects/example-project/serviceAccounts/mine@example-project.iam.gserviceaccount.com", `{}`)
	before := c.Census()
	d := newDir(t, c, everyField)
	plan := d.Install("create", "cluster", "--dry-run").OK(t)
	assert.Contains(t, plan, "google_compute_instance.bootstrap")
	assertCensus(t, before, c)

	provision(t, d)
	infraID := d.InfraID()
	require.Len(t, infraID, 27)
	harness.Eventually(t, func(t *assert.CollectT) { assert.Len(t, c.All("instances", ""), 5) })
	var zones []string
	for _, master := range c.All("instances", "-master-") {
		zones = append(zones, path.Base(master.Text("zone")))
		assert.Equal(t, "n2-standard-2", path.Base(master.Text("machineType")))
		assert.Equal(t, infraID+"-m@example-project.iam.gserviceaccount.com", master.Text("serviceAccounts.email"))
		assert.Empty(t, master.Objects("networkInterfaces.accessConfigs"))
	}
	assert.Equal(t, []string{"us-east1-b", "us-east1-c", "us-east1-d"}, zones)
	for _, instance := range c.All("instances", "") {
		assert.Equal(t, "7536", instance.Text("labels.cost-center"))
		assert.Contains(t, instance.Texts("tags.items"), "mine")
		assert.Equal(t, "projects/example-project/locations/global/keyRings/ring/cryptoKeys/key", instance.Text("disks.diskEncryptionKey.kmsKeyName"))
		assert.Equal(t, "keys@example-project.iam.gserviceaccount.com", instance.Text("disks.diskEncryptionKey.kmsKeyServiceAccount"))
	}
	worker, disk := c.All("instances", "name30")[0], c.All("disks", "name30")[0]
	assert.Len(t, worker.Text("name"), 63)
	assert.Equal(t, "SPOT", worker.Text("scheduling.provisioningModel"))
	assert.Equal(t, "nvidia-tesla-t4", path.Base(worker.Text("guestAccelerators.acceleratorType")))
	assert.Equal(t, "mine@example-project.iam.gserviceaccount.com", worker.Text("serviceAccounts.email"))
	assert.Equal(t, []string{"40", "pd-balanced", "fedora-coreos-stable-1"}, []string{disk.Text("sizeGb"), path.Base(disk.Text("type")), path.Base(disk.Text("sourceImage"))})
	for _, nat := range c.All("routers", "")[0].Objects("nats") {
		assert.Equal(t, map[string]string{infraID + "-master": "7168", infraID + "-worker": "1024"}[nat.Text("name")], nat.Text("minPortsPerVm"))
	}

	var outputs struct {
		API string `json:"api_address"`
	}
	require.NoError(t, json.Unmarshal([]byte(d.Read("outputs.json")), &outputs))
	assert.Equal(t, c.All("addresses", infraID+"-api")[0].Text("address"), outputs.API)
	assertOnlyTheStubOpensTheBucket(t, c)
	assert.NotContains(t, d.Read(".openshift_install.log"), gcprig.TokenPrefix)

	// A second run changes nothing. One without the state makes nothing twice.
	made, instances := c.Census(), c.All("instances", "")
	provision(t, d)
	assertCensus(t, made, c)
	d.Remove("terraform.tfstate")
	d.Remove("terraform.bootstrap.tfstate")
	provision(t, d)
	assert.Equal(t, instances, c.All("instances", ""))
	assert.Len(t, c.Census(), len(made))

	destroy(t, d)
	assertCensus(t, before, c)
}

func assertOnlyTheStubOpensTheBucket(t *testing.T, c *gcprig.Cloud) {
	bootstrap := c.All("instances", "-bootstrap")[0]
	assert.Empty(t, bootstrap.Objects("serviceAccounts"))
	assert.Equal(t, "enforced", c.All("b", "")[0].Text("iamConfiguration.publicAccessPrevention"))
	var stub gcprig.Object
	require.NoError(t, json.Unmarshal([]byte(bootstrap.MetadataValue("user-data")), &stub))
	url, header := stub.Text("ignition.config.merge.source"), "Authorization: "+stub.Text("ignition.config.merge.httpHeaders.value")
	status := func(url, header string) string {
		return harness.Shell(`curl -s -o /dev/null -w '%{http_code}' -H "$2" "$1"`, url, header).OK(t)
	}
	assert.Equal(t, "200", status(url, header))
	assert.Equal(t, "401", status(url, "X: none"))
	server, _, _ := strings.Cut(url, "/storage/")
	assert.Equal(t, "403", status(server+"/compute/v1/projects/example-project", header))
}

// killAt kills `create cluster` when Google has accepted a call.
func killAt(t *testing.T, c *gcprig.Cloud, d *harness.Dir, method, inName string) {
	var reached atomic.Bool
	c.Intercept(func(call gcprig.Call) *gcprig.Failure {
		if call.Method == method && strings.Contains(call.Body.Text("name"), inName) {
			reached.Store(true)
		}
		return nil
	})
	defer c.Intercept(nil)
	result := d.Start("create", "cluster", "--timeout", "3m").StopWhen(syscall.SIGKILL, reached.Load)
	require.True(t, reached.Load(), result.Output)
}

func TestKilledApplies(t *testing.T) {
	t.Parallel()
	c := newProject(t)
	before := c.Census()
	d := newDir(t, c, config("demo", ownVPC, 1, 1))
	// An address gets its labels only in a second call.
	killAt(t, c, d, "compute.addresses.insert", "")
	destroy(t, d)
	assertCensus(t, before, c)

	killAt(t, c, d, "compute.routers.patch", "")
	killAt(t, c, d, "compute.instances.insert", "-master-0")
	master := c.All("instances", "-master-0")[0].Text("id")
	killAt(t, c, d, "compute.instances.insert", "-bootstrap")
	provision(t, d)
	assert.Equal(t, master, c.All("instances", "-master-0")[0].Text("id"))
	assert.Len(t, c.Describe().Passthroughs[2].Backends, 2, "the config server has the master and the bootstrap machine")

	c.Set(c.All("instances", "-bootstrap")[0].Text("selfLink"), "status", "TERMINATED")
	provision(t, d)
	assert.Equal(t, "RUNNING", c.All("instances", "-bootstrap")[0].Text("status"))

	// One that is silent for long may hold a token that has expired.
	silent := c.All("instances", "-bootstrap")[0]
	c.Set(silent.Text("selfLink"), "creationTimestamp", time.Now().Add(-time.Hour).Format(time.RFC3339))
	assert.Contains(t, provision(t, d), "Making it again")
	assert.NotEqual(t, silent.MetadataValue("user-data"), c.All("instances", "-bootstrap")[0].MetadataValue("user-data"))

	destroy(t, d)
	assertCensus(t, before, c)
}

func TestFailedOperationsAreNamed(t *testing.T) {
	t.Parallel()
	c := newProject(t)
	before := c.Census()
	d := newDir(t, c, config("demo", ownVPC, 1, 1))
	failing := func(method string, failure gcprig.Failure) {
		c.Intercept(func(call gcprig.Call) *gcprig.Failure {
			if call.Method == method {
				return &failure
			}
			return nil
		})
	}
	exhausted := gcprig.Failure{Code: http.StatusServiceUnavailable, Reason: "ZONE_RESOURCE_POOL_EXHAUSTED", Message: "The zone does not have enough resources", Late: true}
	failing("compute.instances.insert", exhausted)
	result := d.Install("create", "cluster")
	assert.NotZero(t, result.Code)
	assert.Contains(t, result.Output, exhausted.Message)

	failing(gcprig.ManagedInsert, exhausted)
	const warning = "could not create an instance, and tries again: The zone does not"
	assert.Contains(t, d.Start("create", "cluster", "--timeout", "2m").StopWhen(os.Interrupt, func() bool {
		log, _ := os.ReadFile(d.Join(".openshift_install.log"))
		return strings.Contains(string(log), warning)
	}).Output, warning)

	failing("compute.routers.delete", gcprig.Failure{Code: http.StatusForbidden, Reason: "FORBIDDEN", Message: "A policy forbids it", Late: true})
	result = d.Install("destroy", "cluster")
	assert.NotZero(t, result.Code)
	assert.Contains(t, result.Output, "A policy forbids it")

	// Two calls in seven meet a rate limit or a server's error.
	calls := 0
	c.Intercept(func(gcprig.Call) *gcprig.Failure {
		calls++
		return map[int]*gcprig.Failure{3: {Code: http.StatusForbidden, Reason: "rateLimitExceeded"}, 6: {Code: http.StatusServiceUnavailable}}[calls%7]
	})
	destroy(t, d)
	assertCensus(t, before, c)
}
