//go:build e2e

package aws

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	dnstypes "github.com/aws/aws-sdk-go-v2/service/route53/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/moto"
	"github.com/installer/installer/test/internal/rehearsal"
)

// stage is an install directory whose instances in moto really boot.
type stage struct {
	*harness.Dir
	endpoint moto.Endpoint
	machines *rehearsal.Rehearsal
	// held keeps instances from booting.
	held *atomic.Bool
}

func newStage(t *testing.T, config string) stage {
	s := stage{endpoint: moto.Start(t, rehearsal.Outside.String(), stockImages(t)...), held: new(atomic.Bool)}
	seed(t, s.endpoint)
	s.machines = rehearsal.Start(t, func(ctx context.Context) (rehearsal.Cloud, error) {
		if s.held.Load() {
			return rehearsal.Cloud{}, nil
		}
		found, err := takeInventory(ctx, s.endpoint)
		if err != nil {
			return rehearsal.Cloud{}, err
		}
		return found.cloud(), nil
	})
	proxy := s.endpoint.Proxy(t, simulator("", nil), quotas(nil))
	t.Cleanup(func() { assertDocumented(t, proxy) })
	s.Dir = harness.NewDir(t, config)
	s.Env = proxy.Env()
	return s
}

func (s stage) inventory(t *testing.T) inventory {
	found, err := takeInventory(t.Context(), s.endpoint)
	require.NoError(t, err)
	return found
}

func (s stage) install(t *testing.T) {
	require.Contains(t, s.Install("create", "cluster", "--timeout", "7m").OK(t), "Install complete!")
}

// gathersAMaster can be true only while the bootstrap machine lives.
func (s stage) gathersAMaster() bool {
	if _, err := os.Stat(s.Join("outputs.json")); err != nil || s.Install("gather", "bootstrap").Code != 0 {
		return false
	}
	return harness.Shell(`for bundle in "$1"/log-bundle-*; do tar -tf "$bundle"; done | grep /ip-10-`, s.Path).Code == 0
}

func TestRehearsal(t *testing.T) {
	// A rehearsal owns the host's firewall, so no other that boots machines may be parallel too.
	t.Parallel()
	s := newStage(t, config("demo", 3, 1))
	before := s.endpoint.Census(t)
	create := s.Start("create", "cluster", "--timeout", "7m")
	assert.Eventually(t, s.gathersAMaster, 5*time.Minute, time.Second, "a master's journal comes through the bootstrap machine")
	require.Contains(t, create.Wait().OK(t), "Install complete!")

	for _, step := range []struct {
		name string
		test func(*testing.T, stage)
	}{
		{"a pool grows, and another is added", poolsGrow},
		{"nodes know their instances", nodesKnowTheirInstances},
		{"the bootstrap resources are gone", bootstrapIsGone},
		{"an application is reached by its public name", applicationIsPublic},
		{"a master passes the balancers' health checks", healthChecksPass},
		{"only the ports that are needed are open", portsAreClosed},
		{"a pool is edited in place, and a stale copy is refused", poolIsEdited},
		{"a new instance type replaces the workers in turn", workersAreReplacedInTurn},
		{"the pool shrinks, and the other is removed", poolsShrink},
		{"the ClusterVersion recovers when a worker is replaced", workerIsReplaced},
		{"no secret is in the log", logHoldsNoSecret},
	} {
		in := s
		t.Run(step.name, func(t *testing.T) { in.Dir = s.In(t); step.test(t, in) })
	}

	destroy(t, s.Dir)
	requireSame(t, before, s.endpoint.Census(t))
}

func nodesKnowTheirInstances(t *testing.T, s stage) {
	const facts = `jsonpath={.spec.providerID} {.metadata.labels.topology\.kubernetes\.io/region} ` +
		`{.metadata.labels.topology\.kubernetes\.io/zone} {.metadata.labels.node\.kubernetes\.io/instance-type}`
	servers := s.inventory(t).servers
	require.Len(t, servers, 6)
	for _, server := range servers {
		assert.Equal(t, fmt.Sprintf("aws:///%[1]s/%[2]s us-east-1 %[1]s m6i.large", *server.Placement.AvailabilityZone, *server.InstanceId),
			s.Kubectl("get", "node", server.hostname(), "-o", facts).OK(t))
		assert.Equal(t, "ami-0f1a0002", *server.ImageId, "the newest stable Flatcar for x86_64, from its makers")
	}
}

func bootstrapIsGone(t *testing.T, s stage) {
	found := s.inventory(t)
	assert.Empty(t, found.named("-bootstrap"))
	assert.False(t, slices.ContainsFunc(found.rules, letsBootstrapCheckEtcd))
	for _, b := range found.balancers {
		for _, l := range b.listeners {
			if l.port == 22623 {
				assert.Len(t, l.targets, 3)
			}
		}
	}
	buckets, err := s3.NewFromConfig(s.endpoint.Config()).ListBuckets(t.Context(), &s3.ListBucketsInput{})
	require.NoError(t, err)
	assert.Empty(t, buckets.Buckets)
	_, err = iam.NewFromConfig(s.endpoint.Config()).GetRole(t.Context(), &iam.GetRoleInput{RoleName: new(s.InfraID() + "-bootstrap")})
	assert.ErrorContains(t, err, "NoSuchEntity")
}

func applicationIsPublic(t *testing.T, s stage) {
	found := s.inventory(t)
	for _, worker := range slices.Concat(found.named("-worker"), found.named("-batch")) {
		s.machines.LoadWorkload(t, worker.hostname())
	}

	// The pod listens on its node's port 80, as an ingress controller does.
	s.StartPod("web", "")
	defer s.Kubectl("delete", "pod", "web")
	harness.Eventually(t, func(t *assert.CollectT) { harness.Shell("curl -fsS -m 5 http://web.apps.demo.example.com").OK(t) })
	harness.Eventually(t, func(t *assert.CollectT) { s.GetFrom("web", "http://web.default.svc.cluster.local").OK(t) })
}

// healthChecksPass asks for itself, since a balancer with no healthy target uses them all.
func healthChecksPass(t *testing.T, s stage) {
	found := s.inventory(t)
	master, checked := found.named("-master-0")[0], 0
	for _, b := range found.balancers {
		for _, l := range b.listeners {
			if l.group.HealthCheckProtocol == "HTTPS" {
				// AWS's checks speak no TLS 1.3, and have neither a name nor a certificate to show.
				url := fmt.Sprintf("https://%s:%d%s", *master.PrivateIpAddress, *l.group.Port, *l.group.HealthCheckPath)
				s.machines.Exec(master.hostname(), "curl", "-fksS", "--tls-max", "1.2", url).OK(t)
				checked++
			}
		}
	}
	assert.Equal(t, 3, checked)
}

func portsAreClosed(t *testing.T, s stage) {
	const curlTimedOut = 28
	assert.Equal(t, curlTimedOut, harness.Shell("curl -ksS -m 3 https://api.demo.example.com:22623/healthz").Code)

	found := s.inventory(t)
	worker, master := found.named("-worker")[0], found.named("-master-0")[0]
	fromWorker := func(port string) harness.Result {
		return s.machines.Exec(worker.hostname(), "curl", "-ksS", "-m", "3", "https://"+*master.PrivateIpAddress+":"+port)
	}
	fromWorker("6443").OK(t)
	assert.Equal(t, curlTimedOut, fromWorker("2379").Code)

	// The node API is open to the installer and to masters, and not to workers.
	assert.Equal(t, curlTimedOut, fromWorker("19531").Code)
	const connects = `curl -ksS -m 3 -o /dev/null -w 'connected %{num_connects}' "$1" 2>&1 || true`
	assert.Contains(t, harness.Shell(connects, "https://api.demo.example.com:19531").Output, "connected 1")
	for _, port := range []string{"19531", "9257"} {
		assert.Contains(t, s.machines.Exec(master.hostname(), "sh", "-c", connects, "sh", "https://"+*worker.PrivateIpAddress+":"+port).Output, "connected 1", port)
	}
}

func logHoldsNoSecret(t *testing.T, s stage) {
	log := s.Read(".openshift_install.log")
	require.Contains(t, log, "aws_instance.bootstrap")
	assert.NotContains(t, log, "X-Amz-Signature")
	// Every config starts so, in plain text and in base64.
	assert.NotContains(t, log, `{"ignition"`)
	assert.NotContains(t, log, "eyJpZ25pdGlvbiI6")
}

// TestRehearsalFailsWithoutARecordOrARule shows that the rehearsal can fail, and that a second run mends the cause.
func TestRehearsalFailsWithoutARecordOrARule(t *testing.T) {
	const exitBootstrap = 5
	_, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	key, err := ssh.NewSignerFromKey(private)
	require.NoError(t, err)
	s := newStage(t, config("demo", 1, 1)+"sshKey: "+string(ssh.MarshalAuthorizedKey(key.PublicKey())))
	s.held.Store(true)
	provisionOnly(t, s.Dir)
	before := s.inventory(t)
	putBack := takeOutRecord(t, s, "api-int.demo.example.com")
	takeOutRule(t, s, letsBootstrapCheckEtcd)
	s.held.Store(false)

	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Regexp(t, `lookup api-int.demo.example.com.*no such host`, s.machines.Console(before.named("-master-0")[0].hostname()))
	})
	result := s.Install("wait-for", "bootstrap-complete", "--timeout", "10s")
	require.Equal(t, exitBootstrap, result.Code, result.Output)

	putBack()
	harness.Eventually(t, func(t *assert.CollectT) {
		result = s.Install("wait-for", "bootstrap-complete", "--timeout", "10s")
		assert.Equal(t, exitBootstrap, result.Code)
		assert.Regexp(t, `every etcd member is healthy: .*:2379`, result.Output)
	})
	t.Log(result.Output)
	logInThroughBootstrap(t, key, before.named("-bootstrap")[0], before.named("-master-0")[0])

	// A new image must not cost a master, nor new URLs the bootstrap machine.
	s.Env = append(s.Env, "OPENSHIFT_INSTALL_PRESERVE_BOOTSTRAP=1", "OPENSHIFT_INSTALL_OS_IMAGE_OVERRIDE=ami-0f1a0001")
	s.install(t)
	after := s.inventory(t)
	for _, name := range []string{"-master-0", "-bootstrap", "-worker"} {
		require.Len(t, after.named(name), 1)
		assert.Equal(t, *before.named(name)[0].InstanceId, *after.named(name)[0].InstanceId, name)
	}
}

// logInThroughBootstrap is how a user looks into a cluster that does not come up.
func logInThroughBootstrap(t *testing.T, key ssh.Signer, door, node server) {
	user := &ssh.ClientConfig{User: "core", Auth: []ssh.AuthMethod{ssh.PublicKeys(key)}, HostKeyCallback: ssh.InsecureIgnoreHostKey()}
	bootstrap, err := ssh.Dial("tcp", *door.PublicIpAddress+":22", user)
	require.NoError(t, err)
	defer bootstrap.Close()
	tunnel, err := bootstrap.Dial("tcp", *node.PrivateIpAddress+":22")
	require.NoError(t, err)
	_, _, _, err = ssh.NewClientConn(tunnel, node.hostname(), user)
	require.NoError(t, err)
}

// The masters' own rule for etcd ends at 2380.
func letsBootstrapCheckEtcd(rule ec2types.SecurityGroupRule) bool { return *rule.ToPort == 2379 }

func takeOutRule(t *testing.T, s stage, matches func(ec2types.SecurityGroupRule) bool) {
	rules := s.inventory(t).rules
	i := slices.IndexFunc(rules, matches)
	require.NotEqual(t, -1, i)
	_, err := ec2.NewFromConfig(s.endpoint.Config()).RevokeSecurityGroupIngress(t.Context(), &ec2.RevokeSecurityGroupIngressInput{
		GroupId: rules[i].GroupId, SecurityGroupRuleIds: []string{*rules[i].SecurityGroupRuleId},
	})
	require.NoError(t, err)
}

func takeOutRecord(t *testing.T, s stage, name string) (putBack func()) {
	zones := s.inventory(t).zones
	i := slices.IndexFunc(zones, func(z hostedZone) bool { return z.aliases[name] != "" })
	require.NotEqual(t, -1, i)
	client := route53.NewFromConfig(s.endpoint.Config())
	listed, err := client.ListResourceRecordSets(t.Context(), &route53.ListResourceRecordSetsInput{HostedZoneId: &zones[i].id, StartRecordName: &name})
	require.NoError(t, err)
	change := func(action dnstypes.ChangeAction) {
		_, err := client.ChangeResourceRecordSets(t.Context(), &route53.ChangeResourceRecordSetsInput{
			HostedZoneId: &zones[i].id,
			ChangeBatch:  &dnstypes.ChangeBatch{Changes: []dnstypes.Change{{Action: action, ResourceRecordSet: &listed.ResourceRecordSets[0]}}},
		})
		require.NoError(t, err)
	}
	change(dnstypes.ChangeActionDelete)
	return func() { change(dnstypes.ChangeActionUpsert) }
}
