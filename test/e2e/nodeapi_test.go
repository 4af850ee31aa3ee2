//go:build e2e

package e2e

import (
	"bytes"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coreos/ignition/v2/config/v3_3"
	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vincent-petithory/dataurl"

	"github.com/installer/installer/internal/nodeapi"
	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/test/internal/harness"
)

// apiNode is a node as a client of the node API sees it.
type apiNode struct {
	harness.Machine
	client *nodeapi.Client
	peer   revision.Peer
	first  revision.Revision
}

// apply stages and applies a revision, whose only new component may be an agent.
func (n apiNode) apply(t *testing.T, r revision.Revision, agent []byte) error {
	t.Helper()
	require.NoError(t, n.client.Stage(t.Context(), n.peer, r, func(name string) (io.ReadCloser, error) {
		assert.Equal(t, api.AgentComponent, name)
		return io.NopCloser(bytes.NewReader(agent)), nil
	}))
	start := time.Now()
	err := n.client.Apply(t.Context(), n.peer, r.ID(), 1)
	t.Logf("%s took %s: %v", n.peer.Name, time.Since(start).Round(time.Millisecond), err)
	return err
}

func (n apiNode) assertHas(t *testing.T, r revision.Revision) {
	t.Helper()
	harness.Eventually(t, func(c *assert.CollectT) {
		state, err := n.client.State(t.Context(), n.peer)
		require.NoError(c, err)
		assert.Equal(c, r.ID(), state.Revision)
		assert.Empty(c, state.Faults)
		assert.Equal(c, n.peer.Master, state.EtcdHealthy)
	})
}

func edited(t *testing.T, r revision.Revision, snippet string, files map[string]string) revision.Revision {
	config, err := r.Config()
	require.NoError(t, err)
	var child types.Config
	require.NoError(t, json.Unmarshal([]byte(snippet), &child))
	for name, content := range files {
		f := types.File{Node: types.Node{Path: name}}
		f.Contents.Source = new(dataurl.EncodeBytes([]byte(content)))
		child.Storage.Files = append(child.Storage.Files, f)
	}
	text, err := json.Marshal(v3_3.Merge(config, child))
	require.NoError(t, err)
	return text
}

func withAgentConfig(t *testing.T, r revision.Revision, change func(*api.AgentConfig)) revision.Revision {
	config, err := r.Agent()
	require.NoError(t, err)
	change(&config)
	text, err := json.Marshal(config)
	require.NoError(t, err)
	agent, _ := config.Release.Component(api.AgentComponent)
	return edited(t, r, "{}", map[string]string{api.AgentConfigFile: string(text), api.ConfigDir + "/cluster-agent.sha256": agent.SHA256 + "  cluster-agent\n"})
}

func withAgent(t *testing.T, r revision.Revision, program []byte) revision.Revision {
	return withAgentConfig(t, r, func(config *api.AgentConfig) {
		all := config.Release.Components
		agent := &all[slices.IndexFunc(all, func(c api.Component) bool { return c.Name == api.AgentComponent })]
		agent.Size, agent.SHA256 = int64(len(program)), fmt.Sprintf("%x", sha256.Sum256(program))
	})
}

func readKeys(t *testing.T, d *harness.Dir) pki.Keys {
	var state struct {
		Assets struct{ Keys struct{ Value pki.Keys } }
	}
	require.NoError(t, json.Unmarshal([]byte(d.Read(asset.StateFile)), &state))
	return state.Assets.Keys.Value
}

func TestNodeAPI(t *testing.T) {
	d := harness.NewDir(t, harness.LocalConfig("revisions", 1, 1))
	d.Create().OK(t)
	keys := readKeys(t, d)
	client, err := nodeapi.New(keys, []string{d.NodeAddress("worker-0"), d.Gateway().String()})
	require.NoError(t, err)
	peers, err := client.Peers(t.Context())
	require.NoError(t, err)
	require.Len(t, peers, 2)
	node := func(suffix string, peer revision.Peer) apiNode {
		m := d.Machine(suffix)
		return apiNode{m, client, peer, revision.Revision(m.Exec("cat", revision.FirstFile).OK(t))}
	}
	master, worker := node("master-0", peers[0]), node("worker-0", peers[1])
	master.assertHas(t, master.first)
	worker.assertHas(t, worker.first)

	t.Run("a snippet and a kubelet setting come and go", func(t *testing.T) { snippetComesAndGoes(t, d.In(t), worker) })
	t.Run("the service starts its socket", func(t *testing.T) {
		worker.Exec("systemctl", "stop", "cluster-journal.socket", "cluster-journal.service").OK(t)
		worker.Exec("systemctl", "start", "cluster-journal.service").OK(t)
		worker.Exec("systemctl", "is-active", "cluster-journal.socket").OK(t)
		worker.assertHas(t, worker.first)
	})
	t.Run("a wrong kubelet setting", func(t *testing.T) {
		wrong := edited(t, worker.first, "{}", map[string]string{kubeletFile: kubeletHeader + "kubeReserved: {memory: 900Ti}"})
		assert.ErrorContains(t, worker.apply(t, wrong, nil), "invalid Node Allocatable configuration")
		worker.assertHas(t, worker.first)
	})
	t.Run("a wrong API flag", func(t *testing.T) {
		config, err := master.first.Config()
		require.NoError(t, err)
		unit := &config.Systemd.Units[slices.IndexFunc(config.Systemd.Units, func(u types.Unit) bool { return u.Name == "kube-apiserver.service" })]
		unit.Contents = new(strings.Replace(*unit.Contents, "--allow-privileged", "--allow-privileged --event-ttk=1h", 1))
		wrong, err := json.Marshal(config)
		require.NoError(t, err)
		err = master.apply(t, wrong, nil)
		assert.ErrorContains(t, err, "unknown flag: --event-ttk")
		assert.ErrorContains(t, err, "went back to revision "+master.first.ID())
		d.In(t).Kubectl("get", "--raw", "/readyz").OK(t)
	})
	t.Run("a name of the API comes and goes", func(t *testing.T) {
		verify := func() error {
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM(keys.Authorities[pki.APIServing].Cert)
			conn, err := tls.Dial("tcp", master.peer.Address.String()+":6443", &tls.Config{RootCAs: roots, ServerName: "other.test"})
			if err != nil {
				return err
			}
			return conn.Close()
		}
		require.NoError(t, master.apply(t, withAgentConfig(t, master.first, func(c *api.AgentConfig) { c.ExtraSANs = []string{"other.test"} }), nil))
		require.NoError(t, verify())
		require.NoError(t, master.apply(t, master.first, nil))
		assert.ErrorContains(t, verify(), "not other.test")
	})
	t.Run("an agent that crashes, and one that works", func(t *testing.T) {
		before := master.AgentDigest(t)
		crashes := []byte("#!/bin/sh\necho 'panic: this agent is broken' >&2\nexit 2\n")
		assert.ErrorContains(t, master.apply(t, withAgent(t, master.first, crashes), crashes), "this agent is broken")
		assert.Equal(t, before, master.AgentDigest(t))
		master.assertHas(t, master.first)

		works, err := os.ReadFile("../../bin/plain/cluster-agent")
		require.NoError(t, err)
		works = append(works, 0)
		require.NoError(t, master.apply(t, withAgent(t, master.first, works), works))
		require.NoError(t, worker.apply(t, withAgent(t, worker.first, works), nil), "the worker fetches it from the master")
		for _, n := range []apiNode{master, worker} {
			assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256(works)), n.AgentDigest(t))
			n.assertHas(t, withAgent(t, n.first, works))
		}
	})
	t.Run("who may do what", func(t *testing.T) { nodeAPIRefuses(t, keys, master, worker) })
}

const (
	kubeletFile   = api.ConfigDir + "/kubelet.d/50-test.conf"
	kubeletHeader = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
)

func snippetComesAndGoes(t *testing.T, d *harness.Dir, n apiNode) {
	_, public := harness.NewSSHKey(t)
	next := edited(t, n.first, fmt.Sprintf(`{
		"passwd": {"users": [{"name": "ada", "sshAuthorizedKeys": [%q]}]},
		"storage": {"files": [{"path": "/etc/issue", "append": [{"source": "data:,more%%0A"}]}]},
		"systemd": {"units": [{"name": "greet.service", "enabled": true,
			"contents": "[Service]\nType=oneshot\nExecStart=/bin/cp /etc/greet/text /run/greeted\n[Install]\nWantedBy=multi-user.target\n"}]}
	}`, strings.TrimSpace(public)), map[string]string{"/etc/greet/text": "hello", kubeletFile: kubeletHeader + "maxPods: 77"})
	// useradd keeps a copy of each file that it changes.
	setup := func() []string {
		return slices.DeleteFunc(n.Setup(t), func(line string) bool { return strings.HasSuffix(line, "-") || strings.Contains(line, "- -r") })
	}
	before, others := setup(), n.Starts(t, "kube-proxy*", "containerd*", "cluster-agent.service", "cluster-balancer*")
	expect := func(r revision.Revision, pods string) {
		harness.Eventually(t, func(c *assert.CollectT) {
			assert.Equal(c, pods+" "+r.ID(), d.Get(c, n.Node(), `{.status.capacity.pods} {.metadata.annotations.machine\.openshift\.io/revision}`))
		})
	}

	change, err := n.client.Plan(t.Context(), n.peer, next)
	require.NoError(t, err)
	assert.Equal(t, []string{"greet.service", "kubelet.service"}, change.Restarts)
	assert.Subset(t, change.Files, []string{"/etc/greet/text", kubeletFile})
	require.NoError(t, n.apply(t, next, nil))
	expect(next, "77")
	assert.Equal(t, "hello", n.Exec("cat", "/run/greeted").OK(t))
	assert.Contains(t, n.Exec("runuser", "-u", "ada", "cat", "/home/ada/.ssh/authorized_keys.d/ignition").OK(t), strings.TrimSpace(public))

	require.NoError(t, n.apply(t, n.first, nil))
	expect(n.first, "110")
	assert.Equal(t, before, setup())
	assert.Equal(t, others, n.Starts(t, "kube-proxy*", "containerd*", "cluster-agent.service", "cluster-balancer*"))
}

func nodeAPIRefuses(t *testing.T, keys pki.Keys, master, worker apiNode) {
	pair, err := keys.Authorities[pki.Journal].Issue(pki.JournalReader(), time.Now())
	require.NoError(t, err)
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	require.NoError(t, err)
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, RootCAs: x509.NewCertPool(), ServerName: api.JournalName}
	config.RootCAs.AppendCertsFromPEM(keys.Authorities[pki.Journal].Cert)
	reader := http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
	for request, want := range map[string]int{"GET /failed": 200, "POST " + revision.StagePath: 403, "POST " + revision.ApplyPath: 403} {
		method, path, _ := strings.Cut(request, " ")
		r, err := http.NewRequest(method, fmt.Sprintf("https://%s:%d%s", master.peer.Address, api.JournalPort, path), nil)
		require.NoError(t, err)
		response, err := reader.Do(r)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, want, response.StatusCode, request)
	}

	// The worker shows the journal's key, which every node has, when it is asked to be a master.
	worker.Exec("cp", api.JournalPairFile, api.PKIDir+"/node-api.pem").OK(t)
	mistaken := worker.peer
	mistaken.Master = true
	_, err = master.client.Plan(t.Context(), mistaken, master.first)
	assert.ErrorContains(t, err, "failed to verify certificate")
	_, err = master.client.Plan(t.Context(), worker.peer, master.first)
	assert.ErrorContains(t, err, "is not for this node")
	throughWorker, err := nodeapi.New(keys, []string{worker.peer.Address.String()})
	require.NoError(t, err)
	_, err = throughWorker.Peers(t.Context())
	assert.ErrorIs(t, err, nodeapi.ErrUnreachable)
}
