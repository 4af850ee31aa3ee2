//go:build e2e

package bench

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"text/template"

	"github.com/opencontainers/runtime-spec/specs-go"
	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"
	"github.com/vishvananda/netlink"
	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/internal/container"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/test/internal/harness"
)

// testdata/prepare.sh counts on these numbers.
var (
	network = netip.MustParsePrefix("10.250.0.0/24")
	router  = api.Host(network, 1)
)

func address(index int) netip.Addr { return api.Host(network, 10+index) }

// kubeadm installs clusters on the local platform's kind of machine. docs/performance.md lists its head start.
type kubeadm struct {
	group container.Group
	// kits is /opt/kits on the machines, with a folder for each minor. Clusters start with minor.
	kits, minor string
	bridge      netlink.Link
	links       int
}

type node struct {
	container.Machine
	index  int
	master bool
}

func newKubeadm(b *testing.B, workload, minor string) *kubeadm {
	dir := filepath.Join(harness.LocalRoot, "kubeadm")
	k := &kubeadm{group: container.Group(dir), kits: filepath.Join(dir, "kits"), minor: minor}
	require.NoError(b, k.group.Prepare(b.Context(), logrus.New()))
	b.Cleanup(func() { harness.Shell(`ip link delete kubeadm; rm -r "$1"`, dir).OK(b) })
	k.addKit(b, workload, minor)
	harness.Shell(`
		ip link add kubeadm address 02:00:00:00:00:01 type bridge
		ip address add "$1/24" dev kubeadm
		ip link set kubeadm up`, router.String()).OK(b)
	var err error
	k.bridge, err = netlink.LinkByName("kubeadm")
	require.NoError(b, err)
	return k
}

// addKit takes that minor's kubeadm from where hack/setup.sh has put it.
func (k *kubeadm) addKit(b *testing.B, workload, minor string) {
	kit := filepath.Join(k.kits, minor)
	unpackRelease(b, minor, kit, filepath.Join(string(k.group), "image"))
	harness.Shell(`
		cp testdata/prepare.sh testdata/import.sh "$1"
		cp "../../bin/tools/kubernetes-node=$3/bin/kubeadm" "$1/bin"
		cp "$2" "$1/nodes"`, kit, workload, component(b, minor, "kubelet").Version).OK(b)
}

// withCluster adds the times of one cluster's install, passes that to use, and removes it.
func (k *kubeadm) withCluster(b *testing.B, f figures, masters, workers int, use func(*harness.Dir, []node)) {
	var nodes []node
	for i := range masters + workers {
		nodes = append(nodes, node{k.group.Machine(fmt.Sprint("kubeadm-", i)), i, i < masters})
	}
	d := harness.NewDir(b, "")
	defer func() {
		if b.Failed() {
			b.Log(d.Kubectl("get", "nodes,pods,events", "--all-namespaces", "--request-timeout=10s").Output)
			b.Log(nodes[0].run("journalctl --lines 40; tail -n 5 /var/log/containers/*; false"))
		}
		require.NoError(b, each(nodes, func(n node) error { return n.Delete(context.Background()) }))
	}()
	k.bake(b, nodes)
	harness.Shell(`mkdir "$1/bin"; ln -s "$2/bin/kubectl" "$1/bin"`, d.Path, filepath.Join(k.kits, k.minor)).OK(b)
	syscall.Sync()

	f.time("kubeadm", func() {
		f.time("kubeadm.boot", func() { k.boot(b, nodes) })
		f.time("kubeadm.init", func() { require.NoError(b, nodes[0].run("kubeadm init --config /etc/kubeadm.yaml --upload-certs")) })
		f.time("kubeadm.join", func() { require.NoError(b, join(nodes[1:masters], nodes[masters:])) })
		kubeconfig, err := os.ReadFile(filepath.Join(nodes[0].Root(), "etc/kubernetes/admin.conf"))
		require.NoError(b, err)
		d.Write("auth/kubeconfig", string(kubeconfig))
		f.time("kubeadm.service", func() {
			d.Kubectl("wait", "--for=condition=Ready", "--timeout=3m", "nodes", "--all").OK(b)
			d.Kubectl("wait", "--for=create", "--timeout=3m", "serviceaccount/default").OK(b)
			reachService(b, d)
		})
	})
	use(d, nodes)
}

// join adds all workers at once, and meanwhile the masters one by one, as etcd takes one learner at a time.
func join(masters, workers []node) error {
	one := func(n node) error { return n.run("kubeadm join --config /etc/kubeadm.yaml") }
	var joining errgroup.Group
	joining.Go(func() error { return each(workers, one) })
	joining.Go(func() error {
		for _, n := range masters {
			if err := one(n); err != nil {
				return err
			}
		}
		return nil
	})
	return joining.Wait()
}

// bake leaves stopped machines whose disks hold all that kubeadm needs.
func (k *kubeadm) bake(b *testing.B, nodes []node) {
	k.boot(b, nodes)
	for _, n := range nodes {
		config := render(b, "join.yaml", settings{Name: n.Name, Address: address(n.index), Master: n.master})
		if n.index == 0 {
			config = initConfig(b, k.minor, n.Name, address(n.index), "/etc/kubernetes/pki")
		}
		require.NoError(b, container.WriteFile(n.Root(), "/etc/kubeadm.yaml", []byte(config), 0o600))
	}
	pause := component(b, k.minor, "pause").Image
	require.NoError(b, each(nodes, func(n node) error {
		return n.run(fmt.Sprintf("sh /opt/kits/%[5]s/prepare.sh %[1]d %d %t %s %s", n.index, len(nodes), n.master, pause, k.minor))
	}))
	for _, n := range nodes {
		harness.Shell(`runc --root "$1/runc" delete --force "$2"`, string(k.group), n.Name).OK(b)
	}
}

// boot returns when systemd has started every machine's units.
func (k *kubeadm) boot(b *testing.B, nodes []node) {
	k.links++
	require.NoError(b, each(nodes, func(n node) error {
		spec := n.NodeSpec()
		spec.Mounts = append(spec.Mounts, specs.Mount{Destination: "/opt/kits", Type: "bind", Source: k.kits, Options: []string{"bind", "ro"}})
		first := container.FirstBoot{
			Ignition: []byte(`{"ignition": {"version": "3.3.0"}}`), Hostname: n.Name, Address: address(n.index), Resolvers: []netip.Addr{router},
		}
		err := n.Start(b.Context(), spec, first.Write, func(pid int) error {
			// A link may outlive its machine, so each boot has new names.
			link := netlink.NewLinkAttrs()
			link.Name, link.MasterIndex, link.Flags = fmt.Sprintf("boot%d-%d", k.links, n.index), k.bridge.Attrs().Index, net.FlagUp
			own, err := netlink.ParseAddr(address(n.index).String() + "/24")
			return errors.Join(err, container.Connect(pid, link, []byte{2, 0, 0, 0, 1, byte(n.index)}, own, router))
		})
		if err != nil {
			return err
		}
		return n.run("timeout 60 sh -c 'until systemctl --quiet is-active multi-user.target; do sleep 0.05; done'")
	}))
}

func (n node) run(script string) error {
	if output, err := n.Command(context.Background(), "sh", "-c", script).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %s: %w\n%s", n.Name, script, err, output)
	}
	return nil
}

func each(nodes []node, work func(node) error) error {
	var all errgroup.Group
	for _, n := range nodes {
		all.Go(func() error { return work(n) })
	}
	return all.Wait()
}

// settings fill the templates in testdata.
type settings struct {
	Name                      string
	Address                   netip.Addr
	Master                    bool
	PKI, Repository           string
	Kubernetes, Etcd, CoreDNS string
}

func initConfig(b *testing.B, minor, name string, at netip.Addr, pki string) string {
	return render(b, "init.yaml", settings{
		Name: name, Address: at, PKI: pki, Repository: repository,
		Kubernetes: component(b, minor, "kubelet").Version, Etcd: component(b, minor, "etcd").Version, CoreDNS: component(b, minor, "coredns").Version,
	})
}

func render(b *testing.B, file string, s settings) string {
	parsed, err := template.ParseFiles(filepath.Join("testdata", file))
	require.NoError(b, err)
	var text strings.Builder
	require.NoError(b, parsed.Execute(&text, s))
	return text.String()
}
