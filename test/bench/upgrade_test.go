//go:build e2e

package bench

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/installer/installer/test/internal/harness"
)

// BenchmarkUpgrade has us and kubeadm take turns at one minor on 3+3, with the same clients and the same drains.
func BenchmarkUpgrade(b *testing.B) {
	const from, to = "1.33", "1.34"
	workload := harness.WorkloadArchive(b)
	rival := newKubeadm(b, workload, from)
	rival.addKit(b, workload, to)
	f := figures{}
	measure := func(name string, d *harness.Dir, upgrade func()) {
		clients, stop := d.StartClients()
		defer stop()
		syscall.Sync()
		clients.Take()
		f.time(name, upgrade)
		counts := clients.Take()
		f.add(name+"-failed", float64(len(counts.Failures)+counts.TurnedAway))
		b.Logf("%s: %.0f s; %s", name, f[name+"-s"][len(f[name+"-s"])-1], counts)
	}
	for b.Loop() {
		d := harness.NewDir(b, harness.LocalConfig("bench", 3, 3)+"kubernetes: {version: "+from+"}")
		d.Create()
		d.Install("load", "image", workload).OK(b)
		d.Edit(harness.ConfigFile, from, to)
		measure("ours", d, func() { d.Install("upgrade", "cluster", "--timeout", "20m").OK(b) })
		d.Install("destroy", "cluster").OK(b)

		rival.withCluster(b, figures{}, 3, 3, func(d *harness.Dir, nodes []node) {
			d.Kubectl("delete", "pod/web").OK(b)
			balance(b, d, nodes[:3])
			require.NoError(b, each(nodes, func(n node) error { return n.run(fmt.Sprintf("sh /opt/kits/%s/import.sh %[1]s %t", to, n.master)) }))
			measure("kubeadm", d, func() { kubeadmUpgrade(b, d, nodes, to) })
		})
	}
	f.report(b)
	f.compare(b, "ours", "kubeadm")
}

// kubeadmUpgrade follows Kubernetes' guide: every control plane first, and then each node's kubelet after a drain.
func kubeadmUpgrade(b *testing.B, d *harness.Dir, nodes []node, minor string) {
	kit, version := "/opt/kits/"+minor+"/bin/", "v"+component(b, minor, "kubelet").Version
	// Both minors have the same etcd and CoreDNS, so we restart neither; nor do we renew certificates.
	const flags = " --ignore-preflight-errors=all --etcd-upgrade=false --skip-phases=addon/coredns --certificate-renewal=false"
	for _, n := range nodes[:3] {
		command := "upgrade node"
		if n.index == 0 {
			command = "upgrade apply --yes " + version
		}
		require.NoError(b, n.run(kit+"kubeadm "+command+flags))
	}
	for _, n := range nodes {
		if !n.master {
			require.NoError(b, n.run(kit+"kubeadm upgrade node"+flags))
		}
		d.Kubectl("drain", n.Name, "--ignore-daemonsets", "--delete-emptydir-data", "--timeout=5m").OK(b)
		require.NoError(b, n.run("ln -sf "+kit+"kubelet /usr/local/bin && systemctl restart kubelet"))
		d.Kubectl("uncordon", n.Name).OK(b)
		d.Kubectl("wait", "--for=jsonpath={.status.nodeInfo.kubeletVersion}="+version, "--timeout=3m", "node/"+n.Name).OK(b)
		d.Kubectl("wait", "--for=condition=Ready", "--timeout=3m", "node/"+n.Name).OK(b)
		d.Kubectl("rollout", "status", "--timeout=3m", "deployment/called").OK(b)
	}
	d.Kubectl("rollout", "status", "--timeout=3m", "-n", "kube-system", "daemonset/kube-proxy").OK(b)
}

// balance puts HAProxy between the clients and kubeadm's API servers, as kubeadm's guide has it.
func balance(b *testing.B, d *harness.Dir, masters []node) {
	config := "defaults\n mode tcp\n timeout connect 1s\n timeout client 1h\n timeout server 1h\n retries 3\n option redispatch 1\n" +
		"listen api\n bind 127.0.0.1:16443\n option httpchk GET /readyz\n"
	for _, n := range masters {
		config += fmt.Sprintf(" server %s %s:6443 check check-ssl verify none inter 500ms fall 1\n", n.Name, address(n.index))
	}
	d.Write("haproxy.cfg", config)
	// A second one takes over from that of the round before.
	harness.Shell(`haproxy -D -f "$1" -p /run/haproxy.pid -st $(cat /run/haproxy.pid 2>/dev/null)`, d.Join("haproxy.cfg")).OK(b)
	kubeconfig, err := clientcmd.LoadFromFile(d.Join("auth/kubeconfig"))
	require.NoError(b, err)
	for _, cluster := range kubeconfig.Clusters {
		cluster.Server, cluster.TLSServerName = "https://127.0.0.1:16443", "kubernetes"
	}
	require.NoError(b, clientcmd.WriteToFile(*kubeconfig, d.Join("auth/kubeconfig")))
}
