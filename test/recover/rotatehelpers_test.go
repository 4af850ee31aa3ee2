//go:build e2e

package recover

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/test/internal/harness"
)

const notLoggedIn = "You must be logged in"

func rotateArgs(flags ...string) []string {
	return append([]string{"rotate", "credentials", "--timeout", "15m"}, flags...)
}

// withToken returns a copy of the directory whose kubeconfig has a bearer token, and the CA of this moment.
func withToken(t *testing.T, d *harness.Dir, token string) *harness.Dir {
	other := d.In(t)
	other.Path = t.TempDir()
	harness.Shell(`ln -s "$1" "$2"`, d.Join("bin"), other.Join("bin")).OK(t)
	config, err := clientcmd.Load([]byte(d.Read("auth/kubeconfig")))
	require.NoError(t, err)
	user := config.AuthInfos["admin"]
	user.ClientCertificateData, user.ClientKeyData, user.Token = nil, nil, strings.TrimSpace(token)
	text, err := clientcmd.Write(*config)
	require.NoError(t, err)
	other.Write("auth/kubeconfig", string(text))
	return other
}

func whoami(d *harness.Dir) harness.Result {
	return d.Kubectl("auth", "whoami", "-o", "jsonpath={.status.userInfo.username}")
}

// addTokenSecret gives the default service account a token that never expires.
func addTokenSecret(t *testing.T, d *harness.Dir) {
	d.KubectlIn(`{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token,
		metadata: {name: lasting, annotations: {kubernetes.io/service-account.name: default}}}`, "create", "-f", "-").OK(t)
	harness.Eventually(t, func(t *assert.CollectT) { assert.NotEmpty(t, d.Get(t, "secret/lasting", "{.data.token}")) })
}

func secretToken(t *testing.T, d *harness.Dir) string {
	return d.Kubectl("get", "secret/lasting", "-o", "go-template={{.data.token | base64decode}}").OK(t)
}

func podToken(t *testing.T, d *harness.Dir, pod string) string {
	return d.GetFrom(pod, "/var/run/secrets/kubernetes.io/serviceaccount/token").OK(t)
}

func poolToken(t *testing.T, d *harness.Dir) string {
	match := regexp.MustCompile(`"Bearer (\w+)"`).FindStringSubmatch(d.Read("worker.ign"))
	require.NotNil(t, match)
	return match[1]
}

// statusOf returns the HTTP status that a port of the first master answers with.
func statusOf(d *harness.Dir, port int, path string, flags ...string) string {
	url := fmt.Sprintf("https://127.0.0.1:%d%s", port, path)
	return d.Machine("master-0").Exec(append([]string{"curl", "-sk", "-o", "/dev/null", "-w", "%{http_code}", url}, flags...)...).Output
}

func configStatus(d *harness.Dir, token string) string {
	return statusOf(d, api.ConfigPort, "/config/worker", "-H", "Authorization: Bearer "+token)
}

// keyNames returns the names of the keys that etcd's Secrets are encrypted with.
func keyNames(t *testing.T, d *harness.Dir) map[string]bool {
	body, err := json.Marshal(struct {
		Key      []byte `json:"key"`
		RangeEnd []byte `json:"range_end"`
	}{[]byte("/registry/secrets/"), []byte("/registry/secrets0")})
	require.NoError(t, err)
	var answer struct{ Kvs []struct{ Value []byte } }
	text := d.Machine("master-0").Exec("curl", "-fsSk", "--cert", api.PKIDir+"/etcd-client.pem", "-d", string(body), "https://127.0.0.1:2379/v3/kv/range").OK(t)
	require.NoError(t, json.Unmarshal([]byte(text), &answer))
	names := map[string]bool{}
	for _, kv := range answer.Kvs {
		names[strings.Split(string(kv.Value), ":")[4]] = true // k8s:enc:secretbox:v1:NAME:
	}
	return names
}

func assertOneNewKey(t *testing.T, d *harness.Dir) {
	t.Helper()
	names := keyNames(t, d)
	assert.Len(t, names, 1)
	assert.NotContains(t, names, "key1")
}

// keepCertificates copies the first master's, as a thief would.
func keepCertificates(t *testing.T, d *harness.Dir) {
	d.Machine("master-0").Exec("sh", "-ec", "cp -r /etc/cluster/pki /root/old; cp -L /var/lib/kubelet/pki/kubelet-client-current.pem /root/old/kubelet.pem").OK(t)
}

// oldCertificates returns how the servers of the first master answer the kept certificates.
func oldCertificates(d *harness.Dir) map[string]string {
	ask := func(port int, path, pair string, flags ...string) string {
		return statusOf(d, port, path, append(flags, "--cert", "/root/old/"+pair+".pem")...)
	}
	asAggregator := []string{"-H", "X-Remote-User: anyone", "-H", "X-Remote-Group: system:masters"}
	return map[string]string{
		"an administrator, at the API":                ask(api.APIPort, "/api", "cluster-agent"),
		"an administrator, at the controller manager": ask(api.ControllerManagerPort, "/metrics", "cluster-agent"),
		"an administrator, at kubelet":                ask(api.KubeletPort, "/pods", "cluster-agent"),
		"a kubelet, at the API":                       ask(api.APIPort, "/api", "kubelet"),
		"the aggregator, at the API":                  ask(api.APIPort, "/api", "aggregator", asAggregator...),
		"the aggregator, at the scheduler":            ask(api.SchedulerPort, "/metrics", "aggregator", asAggregator...),
		"a client of etcd":                            ask(api.EtcdPort, "/version", "etcd-client"),
	}
}

func assertOldCertificatesRefused(t *testing.T, d *harness.Dir) {
	t.Helper()
	harness.Eventually(t, func(t *assert.CollectT) {
		for who, status := range oldCertificates(d) {
			assert.Contains(t, []string{"000", "401", "403"}, status, who)
		}
	})
}
