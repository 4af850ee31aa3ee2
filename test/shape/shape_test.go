//go:build e2e

package shape

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/installer/installer/test/internal/harness"
)

// awkward has all that a unit file gives a meaning to.
const awkward = "a \"b\" 'c' $HOME ${NODE_IP} 100%H \\n ;\nnext:"

func TestShapedCluster(t *testing.T) {
	o := startOutside(t)
	before := harness.Host(t)
	key, public := harness.NewSSHKey(t)
	d := fromTheDocs(t)
	d.Edit(configFile, "http://proxy.example.com:3128", o.proxy)
	d.Edit(configFile, "      clientID:", fmt.Sprintf("      ca: %q\n      clientID:", o.issuerCA))
	d.Edit(configFile, "extraArgs: {", fmt.Sprintf("extraArgs: {oidc-signing-algs: ES256, oidc-username-prefix: %q, ", awkward))
	d.Write(configFile, d.Read(configFile)+fmt.Sprintf("additionalTrustBundle: %q\n", o.registryCA)+o.pullSecret()+"sshKey: "+public)
	d.Create()
	d.Install("load", "image", harness.WorkloadArchive(t)).OK(t)

	run := func(name string, test func(*testing.T, *harness.Dir)) {
		t.Run(name, func(t *testing.T) { test(t, d.In(t)) })
	}
	run("pools have their labels, taints and kubelet settings", pools)
	run("snippets reach their pools alone", snippets)
	run("the API server follows its settings", func(t *testing.T, d *harness.Dir) { apiServer(t, d, o) })
	run("nodes pull from a source and from a mirror", func(t *testing.T, d *harness.Dir) {
		pull(t, d, "worker-0", privateImage)
		pull(t, d, "gpu-0", mirroredImage)
	})
	run("the network follows its settings and policies", network)
	run("the ingress serves applications", ingress)
	run("usage and the control plane's metrics can be read", metrics)
	run("keys and passwords change on running nodes", func(t *testing.T, d *harness.Dir) { access(t, d, o, key, public) })
	run("workers come and go", scaling)

	d.Install("destroy", "cluster").OK(t)
	harness.AssertNoTrace(t, before)
}

func pools(t *testing.T, d *harness.Dir) {
	gpu := "node/" + d.Machine("gpu-0").Name()
	assert.Equal(t, "40", get(t, d, gpu, "{.status.capacity.pods}"))
	assert.Equal(t, "110", get(t, d, "node/"+d.Machine("worker-0").Name(), "{.status.capacity.pods}"))
	assert.Regexp(t, "500m$", get(t, d, gpu, "{.status.allocatable.cpu}"))
	assert.Contains(t, d.Kubectl("get", gpu).OK(t), " gpu,infra,worker ")

	const selector = `"nodeSelector": {"example.com/accelerator": "a100"}`
	d.Kubectl("run", "plain", "--image", harness.WorkloadImage, "--overrides", `{"spec": {`+selector+`}}`).OK(t)
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, get(t, d, "pod/plain", "{.status.conditions[*].message}"), "untolerated taint")
	})
	d.Kubectl("delete", "pod/plain").OK(t)
	d.Kubectl("run", "trainer", "--image", harness.WorkloadImage, "--overrides", `{"spec": {`+selector+`, "tolerations": [{"key": "gpu", "value": "true"}]}}`).OK(t)
	d.Kubectl("wait", "--for=condition=Ready", "--timeout=3m", "pod/trainer").OK(t)
	assert.Equal(t, d.Machine("gpu-0").Name(), get(t, d, "pod/trainer", "{.spec.nodeName}"))
}

func snippets(t *testing.T, d *harness.Dir) {
	assert.Equal(t, "hello", d.Machine("master-0").Exec("cat", "/run/greeted").OK(t))
	assert.NotZero(t, d.Machine("worker-0").Exec("cat", "/etc/greeting").Code)
	assert.Equal(t, "a worker", d.Machine("worker-0").Exec("cat", "/etc/motd").OK(t))
	assert.NotEqual(t, "a worker", d.Machine("gpu-0").Exec("cat", "/etc/motd").Output)
}

// caFile writes the authorities of the kubeconfig.
func caFile(t *testing.T, d *harness.Dir) string {
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(d.Read("auth/kubeconfig")))
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "ca.crt")
	require.NoError(t, os.WriteFile(path, config.CAData, 0o600))
	return path
}

// whoami gives the user and the first group of a token. It calls the API server by the extra SAN k8s.example.com.
func whoami(t *testing.T, d *harness.Dir, token string) harness.Result {
	return d.Kubectl("--kubeconfig", os.DevNull, "--server", "https://"+d.Gateway().String()+":6443", "--certificate-authority", caFile(t, d),
		"--tls-server-name", "k8s.example.com", "--token", token, "auth", "whoami", "-o", "jsonpath={.status.userInfo.username}{.status.userInfo.groups[0]}")
}

func apiServer(t *testing.T, d *harness.Dir, o *outside) {
	token := o.token(t, "kubernetes")
	harness.Eventually(t, func(c *assert.CollectT) { assert.Equal(c, awkward+"testercorp:qa", whoami(t, d, token).OK(c)) })
	assert.Contains(t, whoami(t, d, o.token(t, "another")).Output, "Unauthorized")

	d.Kubectl("get", "mutatingadmissionpolicies.v1beta1.admissionregistration.k8s.io").OK(t)
	assert.Contains(t, d.Kubectl("get", "--raw", "/api/v1/nodes/"+d.Machine("gpu-0").Name()+"/proxy/metrics").OK(t),
		`kubernetes_feature_enabled{name="MutatingAdmissionPolicy",stage="BETA"} 1`)

	d.Kubectl("create", "secret", "generic", "recipe", "--from-literal", "ingredient=cardamom").OK(t)
	harness.Eventually(t, func(t *assert.CollectT) {
		entry := d.Machine("master-0").Exec("grep", `"name":"recipe"`, "/var/log/kube-apiserver/audit.log").OK(t)
		assert.Contains(t, entry, `"username":"system:admin"`)
		assert.NotContains(t, entry, "ingredient")
	})
}

func pull(t *testing.T, d *harness.Dir, machine, image string) {
	d.Kubectl("run", "pulled", "--image", image, "--image-pull-policy", "Always",
		"--overrides", fmt.Sprintf(`{"spec": {"nodeName": %q, "terminationGracePeriodSeconds": 0}}`, d.Machine(machine).Name())).OK(t)
	defer d.Kubectl("delete", "pod/pulled")
	if d.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "pod/pulled").Code != 0 {
		t.Error(d.Kubectl("describe", "pod/pulled").Output, d.Machine(machine).Exec("journalctl", "--unit", "cluster-mirror").Output)
	}
}

func network(t *testing.T, d *harness.Dir) {
	d.StartPod("web", onNode(d, "gpu-0"))
	d.Kubectl("run", "neighbour", "--image", harness.WorkloadImage, "--overrides", fmt.Sprintf(`{"spec": {"nodeName": %q}}`, d.Machine("gpu-0").Name())).OK(t)
	d.Kubectl("run", "stranger", "--image", harness.WorkloadImage).OK(t)
	d.Kubectl("wait", "--for=condition=Ready", "--timeout=3m", "pod/neighbour", "pod/stranger").OK(t)
	assert.Equal(t, "1300\n", d.GetFrom("web", "/sys/class/net/eth0/mtu").OK(t))

	reach := func(want map[string]bool) {
		t.Helper()
		harness.Eventually(t, func(t *assert.CollectT) {
			for pod, reaches := range want {
				if answer := d.GetFrom(pod, "http://web.default.svc.lab.internal"); reaches {
					assert.Contains(t, answer.OK(t), "web was called", pod)
				} else {
					assert.Regexp(t, "refused|Timeout", answer.Output, pod)
				}
			}
		})
	}
	reach(map[string]bool{"neighbour": true, "stranger": true})
	d.KubectlIn(`{"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "friends"}, "spec": {
		"podSelector": {"matchLabels": {"app": "web"}},
		"ingress": [{"from": [
			{"podSelector": {"matchLabels": {"friend": "yes"}}},
			{"namespaceSelector": {"matchLabels": {"policy-group.network.openshift.io/ingress": ""}}}]}]}}`, "apply", "-f", "-").OK(t)
	reach(map[string]bool{"neighbour": false, "stranger": false})
	d.Kubectl("label", "pod/stranger", "friend=yes").OK(t)
	reach(map[string]bool{"neighbour": false, "stranger": true})
	d.Kubectl("delete", "pod/neighbour", "pod/stranger", "--now").OK(t)

	node := d.Machine("gpu-0")
	node.Exec("systemctl", "stop", "cluster-policy").OK(t)
	d.Kubectl("wait", "--for=condition=Degraded", "--timeout=3m", "clusteroperator/network").OK(t)

	// As after a boot, the engine starts on a node where kube-proxy has no rules.
	node.Exec("systemctl", "stop", "kube-proxy").OK(t)
	node.Exec("sh", "-c", "iptables-save | grep -v KUBE | iptables-restore").OK(t)
	node.Exec("systemctl", "start", "cluster-policy").OK(t)
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, node.Exec("journalctl", "--unit", "cluster-policy", "--lines", "1").Output, "Waiting for kube-proxy")
	})
	assert.NotContains(t, node.Exec("iptables-save").OK(t), "KUBE-ROUTER", "the engine could undo kube-proxy's first rules")
	node.Exec("systemctl", "start", "kube-proxy").OK(t)
	d.Kubectl("wait", "--for=condition=Degraded=false", "--timeout=3m", "clusteroperator/network").OK(t)
	assert.NotContains(t, node.Exec("journalctl", "--unit", "cluster-policy").OK(t), "without kube-proxy")
}

func ingress(t *testing.T, d *harness.Dir) {
	const host = "shop.apps.shape.cluster.test"
	// The pod's own hostPort would answer for Traefik on its node.
	d.Kubectl("delete", "pod/web").OK(t)
	d.Kubectl("run", "web", "--image", harness.WorkloadImage, "--labels", "app=web").OK(t)
	d.Kubectl("create", "ingress", "shop", "--rule", host+"/*=web:80").OK(t)
	assert.Equal(t, "traefik", get(t, d, "ingress/shop", "{.spec.ingressClassName}"))
	curl := func(ca, url string) harness.Result {
		return harness.Shell(`curl -sS --max-time 10 --cacert "$1" --connect-to "::$2:" "$3"`, ca, d.Gateway().String(), url)
	}
	ca := caFile(t, d)
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, curl(ca, "http://"+host).OK(t), "web was called")
		assert.Contains(t, curl(ca, "https://"+host).OK(t), "web was called")
	})
	d.Kubectl("delete", "pod/web", "--now").OK(t)
}

func metrics(t *testing.T, d *harness.Dir) {
	assert.Equal(t, "True True", d.Kubectl("get", "clusteroperators", "ingress", "metrics", "-o",
		`jsonpath={.items[*].status.conditions[?(@.type=="Available")].status}`).OK(t))
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Regexp(t, d.Machine("gpu-0").Name()+` +\d+m`, d.Kubectl("top", "nodes").OK(t))
	})

	d.Kubectl("create", "serviceaccount", "prometheus").OK(t)
	d.Kubectl("create", "clusterrole", "scrape", "--verb", "get", "--non-resource-url", "/metrics").OK(t)
	d.Kubectl("create", "clusterrolebinding", "scrape", "--clusterrole", "scrape", "--serviceaccount", "default:prometheus").OK(t)
	for service, metric := range map[string]string{
		"etcd": "etcd_server_has_leader 1", "kube-controller-manager": "node_collector_", "kube-scheduler": "scheduler_pending_pods",
	} {
		target := d.Kubectl("get", "endpointslices", "-n", "kube-system", "-l", "kubernetes.io/service-name="+service,
			"-o", `jsonpath={.items[0].endpoints[0].addresses[0]}:{.items[0].ports[?(@.name=="metrics")].port}`).OK(t)
		scrape := func(account string) string {
			token := strings.TrimSpace(d.Kubectl("create", "token", account).OK(t))
			return harness.Shell(`curl -sS --fail --cacert "$1" -H "Authorization: Bearer $2" "https://$3/metrics"`, caFile(t, d), token, target).Output
		}
		assert.Contains(t, scrape("prometheus"), metric, service)
		assert.Contains(t, scrape("default"), "error: 403", service)
	}
}

// TestOwnNetwork has a manifest bring the pod network, from an image in a registry.
func TestOwnNetwork(t *testing.T) {
	o := startOutside(t)
	d := harness.NewDir(t, harness.LocalConfig("own", 1, 0)+o.pullSecret()+
		fmt.Sprintf("networking: {networkType: Mine}\nproxy: {httpsProxy: %q}\nadditionalTrustBundle: %q\n", o.proxy, o.registryCA))
	d.Write("manifests/network.yaml", `
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: mine, namespace: kube-system}
spec:
  selector: {matchLabels: {app: mine}}
  template:
    metadata: {labels: {app: mine}}
    spec:
      hostNetwork: true
      tolerations: [{operator: Exists}]
      volumes: [{name: cni, hostPath: {path: /etc/cni/net.d, type: DirectoryOrCreate}}]
      containers:
        - name: mine
          image: `+privateImage+`
          volumeMounts: [{name: cni, mountPath: /cni}]
          args:
            - /cni/50-mine.conf
            - '{"cniVersion": "1.0.0", "name": "mine", "type": "bridge", "bridge": "mine0", "isDefaultGateway": true, "ipam": {"type": "host-local", "subnet": "10.128.1.0/24"}}'
`)
	d.Create()
	assert.Contains(t, d.Kubectl("get", "pods", "-n", "kube-system", "-l", "k8s-app=kube-dns", "-o", "jsonpath={.items[0].status.podIP}").OK(t), "10.128.1.")
	links := d.Machine("master-0").Exec("ip", "-brief", "link").OK(t)
	assert.Contains(t, links, "mine0")
	assert.NotContains(t, links, "cluster-vxlan")
}
