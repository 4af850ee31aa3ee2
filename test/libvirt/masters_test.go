//go:build e2e

package libvirt

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vishvananda/netlink"

	"github.com/installer/installer/internal/container"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/test/internal/harness"
)

// TestThreeMasters loses a master behind the gateway. Emulating six guests takes more than
// two cores, so theirs are blank, and containers boot their configs on libvirt's network.
func TestThreeMasters(t *testing.T) {
	before := host(t)
	group := container.Group(filepath.Join(harness.LocalRoot, "stand-ins"))
	require.NoError(t, group.Prepare(t.Context(), logrus.New()))
	d := blankDir(t, config("demo", 3, 1, small+", network: {if: demo0}", "addons: [loadbalancer]"))
	provision(t, d)
	id := d.InfraID()
	var machines []container.Machine
	for i, suffix := range []string{"bootstrap", "gateway", "master-0", "master-1", "master-2", "worker-0"} {
		machines = append(machines, standIn(t, group, id, id+"-"+suffix, 2+i))
	}
	d.Install("wait-for", "bootstrap-complete", "--timeout", "6m").OK(t)
	require.NoError(t, machines[0].Delete(t.Context()))
	d.Create()
	assertResolves(t, apiName, 4, 5, 6)

	require.NoError(t, machines[2].Delete(t.Context()))
	archive, err := os.Open(harness.WorkloadArchive(t))
	require.NoError(t, err)
	defer archive.Close()
	load := machines[5].Command(t.Context(), "ctr", "--namespace", "k8s.io", "images", "import", "-")
	load.Stdin = archive
	harness.Run(load).OK(t)
	harness.Eventually(t, func(t *assert.CollectT) {
		d.Kubectl("--request-timeout=5s", "annotate", "--overwrite", "namespace", "default", "quorum=kept").OK(t)
	})
	// New connections must find a live master while the records still name the dead one.
	harness.Run(machines[5].Command(t.Context(), "sh", "-ec", `
		systemctl restart kubelet kube-proxy
		for try in 1 2 3; do curl --silent --show-error --fail --insecure --max-time 30 "https://$1:6443/readyz"; done`,
		"sh", apiName)).OK(t)
	d.StartPod("web", "")
	harness.Eventually(t, func(t *assert.CollectT) { d.GetFrom("web", "http://web.default.svc.cluster.local").OK(t) })
	d.Kubectl("expose", "pod/web", "--name", "outside", "--type", "LoadBalancer", "--port", "8181", "--target-port", "8080").OK(t)
	harness.Eventually(t, func(t *assert.CollectT) {
		for _, address := range []string{resolve(t, "web.apps.demo.cluster.test")[0], "192.168.126.224:8181"} {
			assert.Contains(t, harness.Shell(`curl -fsS --max-time 5 "http://$1"`, address).OK(t), "web was called")
		}
	})

	logged := len(d.Read(".openshift_install.log"))
	replacing := d.Start("replace", "machine", "master-0", "--timeout", "6m")
	harness.Eventually(t, func(t *assert.CollectT) { assert.Contains(t, d.Read(".openshift_install.log")[logged:], "to join") })
	standIn(t, group, id, id+"-master-0", 4)
	t.Log(replacing.Wait().OK(t))
	assertResolves(t, apiName, 4, 5, 6)

	// Without the gateway, the installer reaches the masters themselves.
	require.NoError(t, machines[1].Delete(t.Context()))
	old := virsh("domuuid", id+"-gateway").OK(t)
	logged = len(d.Read(".openshift_install.log"))
	replacing = d.Start("replace", "machine", "gateway", "--timeout", "6m")
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, d.Read(".openshift_install.log")[logged:], "-gateway is at")
	})
	standIn(t, group, id, id+"-gateway", 3)
	t.Log(replacing.Wait().OK(t))
	assert.NotEqual(t, old, virsh("domuuid", id+"-gateway").OK(t))
	d.Install("status", "--check").OK(t)

	for _, m := range machines {
		require.NoError(t, m.Delete(t.Context()))
	}
	d.Install("destroy", "cluster").OK(t)
	// The host's ends of their links go a moment after the containers.
	harness.Shell(`for link in $(ip -brief link | grep -o '^stand-in[0-9]*'); do ip link delete "$link" || true; done`).OK(t)
	assert.Equal(t, before, host(t))
}

// standIn boots a container from a guest's volumes, with the address of the guest's lease.
func standIn(t *testing.T, group container.Group, pool, name string, index int) container.Machine {
	network := netip.MustParsePrefix("192.168.126.0/24")
	router, address := api.Host(network, 1), api.Host(network, index)
	require.Contains(t, virsh("net-dumpxml", pool).OK(t), fmt.Sprintf("name='%s' ip='%s'", name, address))
	volumes := filepath.Join(images, pool, name)
	config, err := os.ReadFile(volumes + ".ign")
	require.NoError(t, err)
	bridge, err := netlink.LinkByName("demo0")
	require.NoError(t, err)

	// The link of a container that was deleted can outlast it by minutes.
	harness.Shell(`ip link delete "stand-in$1" || true`, fmt.Sprint(index)).OK(t)
	m := group.Machine(name)
	t.Cleanup(func() { assert.NoError(t, m.Delete(context.Background())) })
	prepare := func(root string) error {
		err := container.FirstBoot{Ignition: config, Hostname: name, Address: address, Resolvers: []netip.Addr{router}}.Write(root)
		if err != nil || index > 3 {
			return err
		}
		// A container has no disks, so the release is unpacked for it, and the step that would do so is hidden.
		harness.Shell(`mkdir -p "$2"; tar -x -f "$1" -C "$2"`, volumes+".release.tar", root+api.ReleaseDir).OK(t)
		return container.WriteFile(root, "/etc/systemd/system.control/cluster-agent-fetch.service.d/50-release-disk.conf", []byte("[Unit]\n"), 0o644)
	}
	require.NoError(t, m.Start(t.Context(), m.NodeSpec(), prepare, func(pid int) error {
		link := netlink.NewLinkAttrs()
		link.Name, link.MasterIndex, link.Flags = fmt.Sprint("stand-in", index), bridge.Attrs().Index, net.FlagUp
		own, err := netlink.ParseAddr(address.String() + "/24")
		return errors.Join(err, container.Connect(pid, link, nil, own, router))
	}))
	return m
}
