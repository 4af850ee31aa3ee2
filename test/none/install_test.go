//go:build e2e

package none

import (
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/installer/installer/test/internal/harness"
)

const config = `apiVersion: v1
baseDomain: cluster.test
metadata: {name: metal}
compute: [{name: worker, replicas: 1}]
addons: []
platform:
  none:
    releaseURL: ` + serveURL + `/release
    balancerAddress: ` + helper + `
    hosts:
    - {name: bootstrap, role: bootstrap, address: 10.0.0.9}
    - {name: master-0, role: master, address: 10.0.0.10}
    - {name: master-1, role: master, address: 10.0.0.11}
    - {name: master-2, role: master, address: 10.0.0.12}
    - {name: worker-0, role: worker, address: 10.0.0.20}
    - {name: guest, role: worker, address: 10.0.0.21, macAddress: '` + guestMAC + `', installDisk: /dev/vda}
`

// TestInstall brings the site up piece by piece, and has wait-for name each piece while it is missing.
func TestInstall(t *testing.T) {
	s := newSite(t, config+harness.OldestMinor)
	misses := func(step string, code int, words ...string) {
		t.Helper()
		var result harness.Result
		harness.Eventually(t, func(t *assert.CollectT) {
			result = s.Install("wait-for", step, "--timeout", "3s")
			assert.Equal(t, code, result.Code)
			_, reason, _ := strings.Cut(result.Output, "timed out")
			for _, word := range words {
				assert.Contains(t, reason, word)
			}
		})
		t.Log(result.Output)
	}

	misses("bootstrap-complete", 5, "DNS: this host's resolver gives no answer for api-int.metal.cluster.test")
	s.startDNS()
	addresses, err := net.LookupHost("any.apps.metal.cluster.test")
	require.NoError(t, err)
	assert.Equal(t, []string{helper}, addresses)
	misses("bootstrap-complete", 5, "nothing listens at api-int.metal.cluster.test:22623", "nothing listens at api.metal.cluster.test:6443")
	s.startBalancer()
	misses("bootstrap-complete", 5, "the bootstrap machine answers", "no healthy backend")

	server := s.serve()
	bootstrap := s.boot("bootstrap", "bootstrap", 9)
	s.boot("master-0", "master", 10)
	s.boot("master-1", "master", 11)
	misses("bootstrap-complete", 5, "2 of 3 masters registered; master-2 never fetched its config")
	s.boot("master-2", "master", 12)
	assert.Contains(t, s.Install("wait-for", "bootstrap-complete", "--timeout", "6m").OK(t), "It is now safe to remove the bootstrap resources")
	require.NoError(t, bootstrap.Delete(t.Context()))

	misses("install-complete", 6, "worker-0 has not joined", "guest ("+guestMAC+") has not booted from the network")
	s.boot("worker-0", "worker", 20)
	assert.Contains(t, s.Install("wait-for", "install-complete", "--timeout", "6m").OK(t), "Install complete!")

	// Late workers: one that the config does not list, and one with an empty disk.
	s.boot("late", "worker", 30)
	s.awaitNode("late", "10.0.0.30")
	s.applyEdits("worker-0", "late")
	s.UpgradeAndReboot()
	s.powerOn(s.emptyDisk())
	server.await(t, "guest is installed")
	s.awaitNode("guest", "10.0.0.21")
	t.Log(s.Read(".openshift_install.log")[strings.Index(s.Read(".openshift_install.log"), "Install complete!"):])

	assert.Equal(t, 1, strings.Count(server.output(), "guest is writing /dev/vda"))
	assert.Contains(t, server.output(), "guest boots from its disk")
	assert.Equal(t, "410", s.status("/hosts/"+guestMAC+"/config.ign"))
	assert.Equal(t, "404", s.status("/hosts/52-54-00-00-00-01/boot.ipxe"))
	assert.NoError(t, server.stop())
}

func (s *site) client() typedcorev1.CoreV1Interface {
	config, err := clientcmd.BuildConfigFromFlags("", s.Join("auth/kubeconfig"))
	require.NoError(s.t, err)
	return typedcorev1.NewForConfigOrDie(config)
}

// awaitNode wants a Ready node whose kubelet serves: both of its certificates were approved, and by no one's hand.
func (s *site) awaitNode(name, address string) {
	client, ctx := s.client(), s.t.Context()
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		node, err := client.Nodes().Get(ctx, name, metav1.GetOptions{})
		require.NoError(t, err)
		assert.Contains(t, node.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: address})
		var ready corev1.ConditionStatus
		for _, condition := range node.Status.Conditions {
			if condition.Type == corev1.NodeReady {
				ready = condition.Status
			}
		}
		assert.Equal(t, corev1.ConditionTrue, ready)
		assert.NoError(t, client.RESTClient().Get().AbsPath("/api/v1/nodes", name, "proxy/healthz").Do(ctx).Error())
	}, 8*time.Minute, time.Second)
}

// TestUEFI needs no cluster either. Its disk has a name from udev.
func TestUEFI(t *testing.T) {
	s := newSite(t, strings.Replace(config, "/dev/vda", "/dev/disk/by-path/pci-0000:00:04.0", 1))
	s.Write("worker.ign", `{"ignition": {"version": "3.3.0"}}`)
	s.startDNS()
	server := s.serve()
	disk := s.emptyDisk()
	guest := s.powerOn(disk, s.uefi()...)
	// iPXE has returned. The firmware would now try its other network entries for minutes, so the disk is put first.
	guest.await(t, "failed to start Boot")
	require.NoError(t, guest.stop())
	s.powerOn(disk, append(s.uefi(), "-set", "device.hd.bootindex=0")...).await(t, "guest login:")
	server.await(t, "Every host is installed")
	assert.Contains(t, guest.output(), "NBP filename is snponly.efi")
	assert.Contains(t, server.output(), "guest boots from its disk")
}

// TestWrongDisk needs no cluster: the machine's config is one that points nowhere.
func TestWrongDisk(t *testing.T) {
	s := newSite(t, strings.Replace(config, "/dev/vda", `"/dev/no such; disk"`, 1))
	s.Write("worker.ign", `{"ignition": {"version": "3.3.0"}}`)
	s.startDNS()
	server, disk := s.serve(), s.emptyDisk()
	guest := s.powerOn(disk)
	server.await(t, "guest failed to install")
	assert.Contains(t, server.output(), "/dev/no such; disk is no whole disk; this machine has:")
	assert.Contains(t, server.output(), "/dev/vda 8G")
	assert.Equal(t, "0\n", harness.Shell(`stat --format %b "$1"`, disk).OK(t), "no block of the disk was written")

	require.NoError(t, server.stop())
	timedOut := s.Install("serve", "--timeout", "1s")
	assert.Equal(t, 4, timedOut.Code)
	assert.Contains(t, timedOut.Output, "guest failed to install: ")

	// The machine tries again by itself.
	s.Edit("install-config.yaml", `"/dev/no such; disk"`, "/dev/vda")
	s.serve().await(t, "Every host is installed")
	guest.await(t, "guest login:")
	t.Log(s.Read(".openshift_install.log"))
}
