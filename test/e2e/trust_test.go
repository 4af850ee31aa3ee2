//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"

	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/test/internal/harness"
)

// roleToken is the Authorization header in <pool>.ign.
func roleToken(t *testing.T, d *harness.Dir, pool string) string {
	return *readIgnition(t, d, pool+".ign").Ignition.Config.Merge[0].HTTPHeaders[0].Value
}

// callConfigServer trusts what a booting machine trusts.
func callConfigServer(t *testing.T, d *harness.Dir, method, path, authorization string, body []byte) (int, []byte) {
	_, encoded, _ := strings.Cut(*readIgnition(t, d, "worker.ign").Ignition.Security.TLS.CertificateAuthorities[0].Source, ",")
	root, err := base64.StdEncoding.DecodeString(encoded)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(root))
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "api-int.ha.cluster.test"}}}

	request, err := http.NewRequest(method, fmt.Sprintf("https://%s:22623%s", gateway(t, d), path), bytes.NewReader(body))
	require.NoError(t, err)
	if authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	response, err := client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, answer
}

func configServerWantsToken(t *testing.T, d *harness.Dir) {
	for _, c := range []struct {
		name, path, token string
		want              int
	}{
		{"worker token", "/config/worker", roleToken(t, d, "worker"), http.StatusOK},
		{"no token", "/config/worker", "", http.StatusUnauthorized},
		{"no token for the release", "/release/cluster-agent", "", http.StatusUnauthorized},
		{"worker token for a master", "/config/master", roleToken(t, d, "worker"), http.StatusForbidden},
		{"spent master token", "/config/master", roleToken(t, d, "master"), http.StatusForbidden},
	} {
		status, _ := callConfigServer(t, d, http.MethodGet, c.path, c.token, nil)
		assert.Equal(t, c.want, status, c.name)
	}

	// A node gets an answer, if only that this port speaks TLS. A pod gets none.
	url := "http://" + nodeAddress(t, d, "master-0") + ":22623"
	assert.Contains(t, d.Machine("worker-0").Exec("curl", "-sS", url).OK(t), "HTTPS")
	assert.Contains(t, d.GetFrom("left", url).Output, "Timeout")
	d.Machine("worker-0").CallFromConfigPort(t, d.Get(t, "pod/left", "{.status.podIP}"))
	assert.Contains(t, d.Machine("worker-0").Exec("iptables", "-t", "mangle", "-S", "FORWARD").OK(t), "-d 169.254.169.254/32 -j DROP")
}

func workerTokenIsConfined(t *testing.T, d *harness.Dir) {
	key, keyPEM, err := pki.NewKey()
	require.NoError(t, err)
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	require.NoError(t, err)
	status, credential := callConfigServer(t, d, http.MethodPost, "/credential", roleToken(t, d, "worker"), public)
	require.Equal(t, http.StatusOK, status)

	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(d.Read("auth/kubeconfig")))
	require.NoError(t, err)
	config.CertData, config.KeyData = credential, keyPEM
	client, err := kubernetes.NewForConfig(config)
	require.NoError(t, err)
	_, err = client.CoreV1().Secrets("kube-system").List(t.Context(), metav1.ListOptions{})
	assert.ErrorContains(t, err, "forbidden")

	for name, want := range map[string]certificatesv1.RequestConditionType{
		d.Machine("master-1").Name(): certificatesv1.CertificateDenied,
		d.Machine("worker-1").Name(): certificatesv1.CertificateDenied,
		"newcomer":                   certificatesv1.CertificateApproved,
	} {
		request, err := cert.MakeCSR(key, &pkix.Name{CommonName: "system:node:" + name, Organization: []string{"system:nodes"}}, nil, nil)
		require.NoError(t, err)
		requests := client.CertificatesV1().CertificateSigningRequests()
		_, err = requests.Create(t.Context(), &certificatesv1.CertificateSigningRequest{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: certificatesv1.CertificateSigningRequestSpec{
				Request: request, SignerName: certificatesv1.KubeAPIServerClientKubeletSignerName, Usages: []certificatesv1.KeyUsage{"digital signature", "client auth"},
			},
		}, metav1.CreateOptions{})
		require.NoError(t, err)
		harness.Eventually(t, func(t *assert.CollectT) {
			csr, err := requests.Get(context.Background(), name, metav1.GetOptions{})
			require.NoError(t, err)
			require.Len(t, csr.Status.Conditions, 1)
			assert.Equal(t, want, csr.Status.Conditions[0].Type, name)
			assert.Equal(t, want == certificatesv1.CertificateApproved, len(csr.Status.Certificate) > 0, name)
		})
	}
}

func nodeIsConfined(t *testing.T, d *harness.Dir) {
	self := d.Machine("worker-0").Name()
	asNode := func(args ...string) harness.Result {
		return d.Kubectl(append(args, "--as", "system:node:"+self, "--as-group", "system:nodes")...)
	}
	asNode("label", "node", self, "colour=red").OK(t)
	assert.Contains(t, asNode("label", "node", self, "node-role.kubernetes.io/master=").Output, "is not allowed to modify labels")
	assert.Contains(t, asNode("label", "node", d.Machine("worker-1").Name(), "colour=red").Output, "Forbidden")
	assert.Contains(t, asNode("-n", "kube-system", "get", "secret", "machine-pools").Output, "Forbidden")

	for _, spec := range []string{"podCIDR: 10.131.0.0/23", "podCIDRs: [10.131.0.0/23]"} {
		register := d.KubectlIn("{apiVersion: v1, kind: Node, metadata: {name: greedy}, spec: {"+spec+"}}",
			"create", "-f", "-", "--as", "system:node:greedy", "--as-group", "system:nodes")
		assert.Contains(t, register.Output, "a node may not choose its pod subnet")
	}
}

func portsAreClosed(t *testing.T, d *harness.Dir) {
	curl := func(args ...string) harness.Result {
		return d.Machine("worker-0").Exec(append([]string{"curl", "-sS", "--insecure", "--max-time", "10"}, args...)...)
	}
	master := nodeAddress(t, d, "master-0")
	assert.Equal(t, "Unauthorized", curl("https://"+master+":10250/pods").OK(t))
	assert.Contains(t, curl("https://"+master+":6443/api/v1/pods").OK(t), "Forbidden")
	for _, port := range []string{"2379", "2380"} {
		url := "https://" + master + ":" + port + "/version"
		member := d.Machine("master-1").Exec("curl", "-sS", "--http1.1", "--cacert", "/etc/cluster/pki/etcd-ca.crt", "--cert", "/etc/cluster/pki/etcd.pem", url)
		assert.Contains(t, member.OK(t), "etcdserver", port)
		assert.NotContains(t, curl(url).Output, "etcdserver", port)
		assert.NotContains(t, curl("http://"+master+":"+port+"/version").Output, "etcdserver", port)
	}
}

func secretsAreEncrypted(t *testing.T, d *harness.Dir) {
	d.Kubectl("create", "secret", "generic", "recipe", "--from-literal", "ingredient=cardamom").OK(t)
	var stored struct{ Kvs []struct{ Value []byte } }
	key := base64.StdEncoding.EncodeToString([]byte("/registry/secrets/default/recipe"))
	require.NoError(t, json.Unmarshal(askEtcd(t, d, "kv/range", `{"key":"`+key+`"}`), &stored))
	require.Len(t, stored.Kvs, 1)
	assert.Contains(t, string(stored.Kvs[0].Value), "k8s:enc:secretbox")
	assert.NotContains(t, string(stored.Kvs[0].Value), "cardamom")
}

func kubeadminPassword(t *testing.T, d *harness.Dir) {
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(d.Read("auth/kubeconfig")))
	require.NoError(t, err)
	config.CertData, config.KeyData, config.BearerToken = nil, nil, d.Read("auth/kubeadmin-password")
	client, err := kubernetes.NewForConfig(config)
	require.NoError(t, err)
	list := func() error {
		_, err := client.CoreV1().Secrets("kube-system").List(context.Background(), metav1.ListOptions{})
		return err
	}
	require.NoError(t, list())
	d.Kubectl("-n", "kube-system", "delete", "secret", "bootstrap-token-kubadm").OK(t)
	harness.Eventually(t, func(t *assert.CollectT) { assert.ErrorContains(t, list(), "Unauthorized") })
}

func logsHoldNoSecret(t *testing.T, d *harness.Dir) {
	logs := d.Read(".openshift_install.log")
	for _, name := range []string{"master-0", "worker-0"} {
		logs += d.Machine(name).Exec("journalctl").OK(t) + harness.Shell(`cat "$1/console.log"`, string(d.Machine(name))).OK(t)
	}
	require.Contains(t, logs, "Ignition finished successfully")
	for name, secret := range map[string]string{
		"master token": strings.TrimPrefix(roleToken(t, d, "master"), "Bearer "),
		"worker token": strings.TrimPrefix(roleToken(t, d, "worker"), "Bearer "),
		"password":     d.Read("auth/kubeadmin-password"),
		"key":          "PRIVATE KEY",
		"file content": "data:;base64",
	} {
		assert.False(t, strings.Contains(logs, secret), "a log holds a %s", name)
	}
}
