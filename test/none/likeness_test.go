//go:build e2e

package none

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/internal/container"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/likeness"
)

// The domain ends in .local, which systemd-resolved would keep from DNS.
const (
	mirrorHost     = "mirror.apps.metal.example.local"
	likenessConfig = `apiVersion: v1
baseDomain: example.local
metadata: {name: metal}
controlPlane: {replicas: 1}
compute: [{name: worker, replicas: 1}]
addons: [loadbalancer]
loadBalancerAddresses: 10.0.0.200/30
networking: {machineNetwork: [{cidr: 10.0.0.0/24}]}
operatingSystem: {updates: Disabled}
imageDigestSources: [{source: registry.example.com/team, mirrors: ['` + mirrorHost + `:5000/copies']}]
platform:
  none:
    releaseURL: ` + serveURL + `/release
    balancerAddress: ` + helper + `
    hosts:
    - {name: bootstrap, role: bootstrap, address: 10.0.0.9}
    - {name: master-0, role: master, address: 10.0.0.10}
    - {name: worker-0, role: worker, address: 10.0.0.20}
`
)

func TestLikeness(t *testing.T) {
	for _, system := range likeness.Systems {
		t.Run(system, func(t *testing.T) { proveLikeness(t, system) })
	}
}

func proveLikeness(t *testing.T, system string) {
	keys, err := pki.Generate(time.Now())
	require.NoError(t, err)
	ca := keys.Authorities[pki.Root]
	s := newSite(t, likenessConfig+harness.OldestMinor+fmt.Sprintf("additionalTrustBundle: %q\n", ca.Cert))
	s.useKubectl()
	s.useLikeness(system)
	s.startDNS("--dhcp-host="+macOf(9)+",10.0.0.9,bootstrap", "--dhcp-host="+macOf(10)+",10.0.0.10,master-0", "--dhcp-host="+macOf(20)+",10.0.0.20,worker-0")
	s.startBalancer()
	s.Install("create", "ignition-configs").OK(t)
	listener, err := net.Listen("tcp", strings.TrimPrefix(serveURL, "http://"))
	require.NoError(t, err)
	serveUntilTheEnd(t, listener, http.StripPrefix("/release", http.FileServer(http.Dir(s.Join("release")))))
	serveMirror(t, ca)

	// Each node first lacks a program, and the wait must name it.
	const program = "/usr/sbin/runc"
	bootLacking := func(name, role string, n byte, step string) container.Machine {
		machine := s.bootLikeness(name, role, n, func(root string) error { return os.Rename(root+program, root+program+".away") })
		waiting := s.start(s.Command("wait-for", step))
		waiting.await(t, name+" cannot join: its operating system lacks runc")
		require.NoError(t, os.Rename(machine.Root()+program+".away", machine.Root()+program))
		require.NoError(t, waiting.Wait(), waiting.output())
		return machine
	}
	bootstrap := s.bootLikeness("bootstrap", "bootstrap", 9, func(string) error { return nil })
	master := bootLacking("master-0", "master", 10, "bootstrap-complete")
	require.NoError(t, bootstrap.Delete(t.Context()))
	worker := bootLacking("worker-0", "worker", 20, "install-complete")
	assert.Equal(t, "master-0 worker-0", s.Get(t, "nodes", "{.items[*].metadata.name}"))

	on := func(machine container.Machine, script string) harness.Result {
		return harness.Run(machine.Command(t.Context(), "sh", "-ec", script))
	}
	assert.Contains(t, on(worker, "touch /usr/file").Output, "Read-only")
	assert.Equal(t, system == "fcos", on(worker, "command -v ipset").Code != 0)
	assert.Equal(t, "SERVER=disabled\n", on(worker, "cat /etc/flatcar/update.conf").OK(t))
	// The score itself shows only in a guest: a container may not lower it.
	assert.Contains(t, on(master, "systemctl cat containerd | grep ^OOMScoreAdjust").OK(t), "-999")

	// The image is only at the mirror.
	s.KubectlIn(webPods, "apply", "-f", "-").OK(t)
	reaches := func(client string) bool { return s.GetFrom(client, "http://web.default.svc.cluster.local").Code == 0 }
	holds := func() {
		t.Helper()
		harness.Eventually(t, func(t *assert.CollectT) {
			require.True(t, reaches("deployment/friend"))
			require.False(t, reaches("deployment/stranger"))
			harness.Shell("curl -fsS --max-time 5 http://10.0.0.200").OK(t)
		})
	}
	harness.Eventually(t, func(t *assert.CollectT) { assert.True(t, reaches("deployment/stranger")) })
	s.KubectlIn(onlyFriends, "apply", "-f", "-").OK(t)
	holds()
	// This changes the type that the engine asks for the set of the named port.
	s.KubectlIn(strings.Replace(onlyFriends, "from: [", "from: [{ipBlock: {cidr: 0.0.0.0/0}}, ", 1), "apply", "-f", "-").OK(t)
	harness.Eventually(t, func(t *assert.CollectT) { assert.True(t, reaches("deployment/stranger")) })
	s.KubectlIn(onlyFriends, "apply", "-f", "-").OK(t)
	holds()

	s.applyEdits("worker-0")
	s.UpgradeAndReboot()
	holds()
	assert.Equal(t, "master-0 worker-0", s.Get(t, "nodes", "{.items[*].metadata.name}"))
}

var webPods = deployment("web") + deployment("friend") + deployment("stranger") + `
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: outside}
spec: {type: LoadBalancer, selector: {app: friend}, ports: [{port: 80, targetPort: 8080}]}
`

func deployment(name string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {terminationGracePeriodSeconds: 0, containers: [{name: app, image: registry.example.com/team/app:1, ports: [{name: http, containerPort: 8080}]}]}
---`, name)
}

const onlyFriends = `
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web}
spec:
  podSelector: {matchLabels: {app: web}}
  ingress: [{from: [{podSelector: {matchLabels: {app: friend}}}], ports: [{port: http}]}]
`

// serveMirror has the workload as copies/app:1.
func serveMirror(t *testing.T, ca pki.Pair) {
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	plain := httptest.NewServer(handler)
	defer plain.Close()
	tag, err := name.NewTag(plain.Listener.Addr().String() + "/copies/app:1")
	require.NoError(t, err)
	require.NoError(t, remote.Write(tag, harness.Workload(t)))

	leaf, err := ca.Issue(pki.Leaf{Name: "mirror", Hosts: []string{mirrorHost}, Lifetime: time.Hour}, time.Now())
	require.NoError(t, err)
	pair, err := tls.X509KeyPair(leaf.Cert, leaf.Key)
	require.NoError(t, err)
	listener, err := tls.Listen("tcp", helper+":5000", &tls.Config{Certificates: []tls.Certificate{pair}})
	require.NoError(t, err)
	serveUntilTheEnd(t, listener, handler)
}

func serveUntilTheEnd(t *testing.T, listener net.Listener, handler http.Handler) {
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
}

func (s *site) useLikeness(system string) {
	image, err := likeness.Build(s.t.Context(), logrus.New(), system)
	require.NoError(s.t, err)
	s.group += container.Group("-" + system)
	require.NoError(s.t, os.MkdirAll(string(s.group), 0o700))
	require.NoError(s.t, os.Symlink(image, filepath.Join(string(s.group), "image")))
}

// bootLikeness starts a machine that has no name of its own, and starts it again whenever it reboots.
func (s *site) bootLikeness(name, role string, n byte, change func(root string) error) container.Machine {
	machine, first := s.newMachine(name, role, n)
	spec := machine.NodeSpec()
	spec.Hostname, spec.Process.Args = "localhost", []string{likeness.Boot}
	prepare := func(root string) error { return errors.Join(first.Write(root), change(root)) }
	require.NoError(s.t, machine.Start(s.t.Context(), spec, prepare, connect(n)))

	if role == "bootstrap" {
		return machine
	}
	var powered sync.WaitGroup
	s.t.Cleanup(powered.Wait)
	powered.Go(func() {
		for ctx := s.t.Context(); ctx.Err() == nil; time.Sleep(2 * time.Second) {
			if err := machine.Resume(context.WithoutCancel(ctx), spec, func(string) error { return nil }, connect(n)); err != nil {
				s.t.Logf("Starting %s again: %v", name, err)
			}
		}
	})
	return machine
}
