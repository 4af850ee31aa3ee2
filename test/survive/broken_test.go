//go:build e2e

package survive

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/test/internal/harness"
)

// fails runs `create cluster` until the install has come as far as its fault, and returns the final message.
func fails(t *testing.T, d *harness.Dir, code int, cause string) (message string) {
	t.Helper()
	harness.Eventually(t, func(t *assert.CollectT) {
		result := d.Install("create", "cluster", "--timeout", "10s")
		_, message, _ = strings.Cut(result.Output, "level=error")
		assert.Equal(t, code, result.Code)
		assert.Regexp(t, cause, message)
	})
	t.Log(message)
	return message
}

func TestBrokenInstallsNameTheirCause(t *testing.T) {
	for _, c := range []struct {
		name    string
		masters int
		spoil   func(*testing.T, *harness.Dir)
		code    int
		cause   string
	}{
		{"a master that never boots", 2, func(t *testing.T, d *harness.Dir) {
			dropIn(t, d, "master", `ExecCondition=/bin/sh -c 'case %H in *-1) exit 1; esac'`)
		}, 5, `1 of 2 masters registered; \S+-master-1 has not registered`},
		{"wrong DNS", 1, func(t *testing.T, d *harness.Dir) {
			d.Install("create", "ignition-configs").OK(t)
			d.Edit("master.ign", "api-int.", "api-ant.")
		}, 4, `(?s)Ignition was still at work on \S+-master-0.*lookup api-ant\S+ .*no such host`},
		{"a blocked port", 1, func(t *testing.T, d *harness.Dir) {
			dropIn(t, d, "master", "ExecStartPre=iptables -A INPUT -i eth0 -p tcp --dport 2379 -j REJECT --reject-with tcp-reset")
		}, 5, `every etcd member is healthy: \S+-master-0: .*:2379: connect: connection refused`},
		{"a crashing API server flag", 1, func(t *testing.T, d *harness.Dir) {
			d.Write(configFile, d.Read(configFile)+"kubernetes: {apiServer: {extraArgs: {no-such-flag: x}}}")
		}, 5, `(?s)Failing on \S+-master-0: kube-apiserver.service:.*unknown flag: --no-such-flag`},
		{"a rejected manifest", 1, func(t *testing.T, d *harness.Dir) {
			d.Write("manifests/bad.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: Not_A_Name}}")
		}, 5, `the cluster rejects manifests/bad.yaml .*metadata.name: Invalid value`},
		{"no pod network", 1, func(t *testing.T, d *harness.Dir) {
			d.Write(configFile, d.Read(configFile)+"networking: {networkType: Calico}")
		}, 6, `operator nodes is available: 0 of 1 masters are Ready; .*cni plugin not initialized`},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := harness.NewDir(t, harness.LocalConfig("broken", c.masters, 0))
			c.spoil(t, d)
			if message := fails(t, d, c.code, c.cause); c.code != 4 {
				assert.Regexp(t, `To resume, run: \S+ .*create cluster`, message)
			}
		})
	}
}

func TestAUnitThatRecoveredIsNotBlamed(t *testing.T) {
	d := harness.NewDir(t, harness.LocalConfig("recovered", 1, 0)+"kubernetes: {apiServer: {extraArgs: {audit-policy-file: /etc/audit.yaml}}}")
	// The Deployment might make the namespace, so only the wait can tell that it does not.
	d.Write("manifests/mine.yaml", `{apiVersion: apps/v1, kind: Deployment, metadata: {name: mine, namespace: absent}}`)
	fails(t, d, 5, "Failing on .*kube-apiserver.service")

	d.Machine("master-0").Exec("sh", "-c", "cp /etc/cluster/audit.yaml /etc/audit.yaml").OK(t)
	result := d.Install("create", "cluster", "--timeout", "80s")
	assert.Equal(t, 5, result.Code)
	assert.Regexp(t, `level=warning.*waiting for a manifest to go in: manifests/mine.yaml.*absent`, result.Output)
	assert.NotContains(t, result.Output, "Failing on")
}

// unpack returns the newest bundle's files by name, and removes the bundles.
func unpack(t *testing.T, d *harness.Dir) map[string]string {
	bundles, err := filepath.Glob(d.Join("log-bundle-*.tar.gz"))
	require.NoError(t, err)
	require.NotEmpty(t, bundles)
	dir, files := t.TempDir(), map[string]string{}
	names := harness.Shell(`cd "$1"; tar -xzf "$2" --strip-components 1; find . -type f -printf '%P\n'`, dir, bundles[len(bundles)-1]).OK(t)
	for name := range strings.FieldsSeq(names) {
		text, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		files[strings.ReplaceAll(name, d.InfraID()+"-", "")] = string(text)
	}
	for _, bundle := range bundles {
		require.NoError(t, os.Remove(bundle))
	}
	return files
}

// secretsOf lists a line of each key, and each token and password.
func secretsOf(t *testing.T, d *harness.Dir) []string {
	var state struct {
		Assets struct {
			Keys   struct{ Value pki.Keys }
			Tokens struct{ Value map[string]string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(d.Read(".openshift_install_state.json")), &state))
	keys := state.Assets.Keys.Value
	secrets := []string{d.Read("auth/kubeadmin-password"), base64.StdEncoding.EncodeToString(keys.Encryption), strings.Split(string(keys.ServiceAccount), "\n")[1]}
	for _, ca := range keys.Authorities {
		secrets = append(secrets, strings.Split(string(ca.Key), "\n")[1])
	}
	return append(secrets, state.Assets.Tokens.Value["master"], state.Assets.Tokens.Value["worker"])
}

func TestGather(t *testing.T) {
	const password = "swordfish"
	login := base64.StdEncoding.EncodeToString([]byte("me:" + password))
	key, public := harness.NewSSHKey(t)
	d := harness.NewDir(t, harness.LocalConfig("gather", 1, 0)+fmt.Sprintf(`pullSecret: '{"auths": {"registry.example.com": {"auth": %q}}}'`, login)+"\nsshKey: "+public)
	// A careless unit puts secrets in the journal. The API is held back, so that bootstrap fails.
	dropIn(t, d, "master", "ExecStartPre=/bin/sh -c 'cat /etc/cluster/pki/*.key /etc/cluster/fetch-agent.curl /var/lib/kubelet/config.json; echo'\n"+
		"ExecStartPre=/bin/sh -c 'mkdir -p /run/systemd/system/kube-apiserver.service.d; "+
		`printf "[Service]\\nExecStartPre=/bin/ls /etc/released" >/run/systemd/system/kube-apiserver.service.d/hold.conf; systemctl daemon-reload'`)
	fails(t, d, 5, "(?s)Failing on .*kube-apiserver.service.*cannot access '/etc/released'")

	check := func(t *testing.T, want map[string]string) {
		files := unpack(t, d)
		for name, text := range want {
			assert.Contains(t, files[name], text, name)
		}
		assert.NotContains(t, files, "missed.txt", files["missed.txt"])
		files["the log itself"] = d.Read(".openshift_install.log")
		for name, text := range files {
			for _, secret := range append(secretsOf(t, d), password, login) {
				assert.False(t, strings.Contains(text, secret), "%s holds a secret", name)
			}
		}
	}
	t.Run("by itself, through the bootstrap machine", func(t *testing.T) {
		check(t, map[string]string{"bootstrap/journal.txt": "Registered master", "master-0/journal.txt": "PRIVATE KEY-----REDACTED", "master-0/status.txt": "etcd.service"})
	})

	addresses := regexp.MustCompile(`-(bootstrap|master-0) is at ([0-9.]+)`)
	at := map[string]string{}
	for _, match := range addresses.FindAllStringSubmatch(d.Read(".openshift_install.log"), -1) {
		at[match[1]] = match[2]
	}
	t.Run("no one else reads a journal", func(t *testing.T) {
		for _, identity := range [][]string{{}, {"--cert", "/etc/cluster/pki/journal.pem"}, {"--cert", "/etc/cluster/pki/etcd.pem"}} {
			stranger := d.Machine("master-0").Exec(append([]string{"curl", "-sS", "--http1.1", "--insecure", "https://" + at["bootstrap"] + ":19531/status"}, identity...)...)
			assert.NotZero(t, stranger.Code, stranger.Output)
		}
	})
	t.Run("over SSH", func(t *testing.T) {
		output := d.Install("gather", "bootstrap", "--bootstrap", at["bootstrap"], "--master", at["master-0"], "--key", key).OK(t)
		assert.Contains(t, output, "cannot access '/etc/released'")
		check(t, map[string]string{"bootstrap/journal.txt": "Registered master", at["master-0"] + "/journal.txt": "etcd is ready"})
	})
	t.Run("through the API", func(t *testing.T) {
		release(t, d.Machine("master-0"))
		d.In(t).Create()
		d.Install("gather", "cluster").OK(t)
		check(t, map[string]string{"master-0/cluster-agent.txt": "etcd is ready", "api/clusteroperators.json": "kube-scheduler", "api/pods.json": "coredns"})
		assert.Contains(t, d.Install("gather", "bootstrap").Output, "use `gather cluster`")
	})
}
