package agent

import (
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/balancer"
	"github.com/installer/installer/pkg/agent/internal/catchup"
	"github.com/installer/installer/pkg/agent/internal/components"
	"github.com/installer/installer/pkg/agent/internal/configserver"
	"github.com/installer/installer/pkg/agent/internal/converge"
	"github.com/installer/installer/pkg/agent/internal/health"
	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/kubeletcert"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/podnet"
	"github.com/installer/installer/pkg/agent/internal/policy"
	"github.com/installer/installer/pkg/agent/internal/vip"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// node is a master or a worker. The two differ in these fields alone.
type node struct {
	machine
	revisions  converge.Node
	masters    configserver.Client
	store      components.Store
	components []api.Component
	// certificate gets kubelet's.
	certificate kubeletcert.Source
	announcer   *vip.Announcer
}

// Node brings a master or a worker into its cluster and keeps it there. Every boot takes
// the same steps, and each unit is started only once it can work: their back-offs are long.
func Node(ctx context.Context, log logrus.FieldLogger) error {
	m, err := identify(ctx, log)
	if err != nil {
		return err
	}
	log.Infof("This is %s at %s, of pool %s", m.self.Name, m.self.Address, m.config.Pool)
	n, err := newNode(m)
	if err != nil {
		return err
	}
	if err := n.awaitPrerequisites(ctx); err != nil {
		return err
	}
	var instanceFlags string
	began := time.Now()
	err = loop.Until(ctx, log, "Learning which instance this is", func(context.Context) (err error) {
		instanceFlags, err = host.InstanceFlags(os.DirFS("/"), m.config.Instance, time.Since(began))
		return err
	})
	if err != nil {
		return err
	}
	if err := errors.Join(host.Prepare(m.self, instanceFlags), host.Reserve(ctx, m.config)); err != nil {
		return err
	}
	if m.config.Pool == api.MasterPool {
		// Before the health check passes, so that a revision with new names for the API can rely on it.
		if err := renewCertificates(api.PKIDir, m.masterCertificates(), time.Now()); err != nil {
			return err
		}
	}
	if err := n.store.Install(ctx, n.components); err != nil {
		return err
	}
	log.Infof("Release %s is in place", m.config.Release.Version)
	if err := host.Label(ctx); err != nil {
		log.Warnf("Labelling for SELinux: %v", err)
	}
	if err := host.Start(ctx, "containerd"); err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return m.acceptBalanced(ctx) })
	checks := http.NewServeMux()
	checks.Handle("GET "+vip.Path, n.announcer)
	group.Go(func() error { return health.Serve(ctx, checks) })
	apiReady := make(chan struct{})
	if m.config.Pool == api.MasterPool {
		group.Go(func() error { return m.runControlPlane(ctx, apiReady) })
	} else {
		close(apiReady) // a worker waits for its certificate instead
		group.Go(func() error { return n.revisions.Follow(ctx, catchup.Worker{Client: n.masters}) })
	}
	group.Go(func() error { return n.runPods(ctx, apiReady) })
	return group.Wait()
}

func newNode(m machine) (node, error) {
	masters, err := m.configClient()
	if err != nil {
		return node{}, err
	}
	n := node{machine: m, revisions: converge.Node{Log: m.log}, masters: masters, components: revision.Components(m.config), announcer: &vip.Announcer{}}
	n.store = n.revisions.Store()
	n.store.Download = masters.Component
	if m.config.Pool == api.MasterPool {
		signer, err := pki.KubeletSigner.Load(api.PKIDir)
		n.certificate = kubeletcert.Sign(signer)
		return n, err
	}
	n.certificate = kubeletcert.Request(m.log, masters, api.BalancedAPI, pki.APIServing.CertFile(api.PKIDir))
	return n, nil
}

// runPods starts kubelet, kube-proxy and the pod network, and sees to what they need.
func (n node) runPods(ctx context.Context, apiReady <-chan struct{}) error {
	if err := loop.Until(ctx, n.log, "Preparing for kubelet", n.prepareKubelet); err != nil {
		return err
	}
	select {
	case <-apiReady:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := host.Start(ctx, "kubelet"); err != nil {
		return err
	}
	n.log.Info("Started kubelet")

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return loop.Keep(ctx, n.log, "Providing for kubelet", time.Minute, nil, n.prepareKubelet)
	})
	group.Go(func() error { return n.followCluster(ctx) })
	return group.Wait()
}

// prepareKubelet gives kubelet what it cannot get for itself, at first and whenever it has lost it.
func (n node) prepareKubelet(ctx context.Context) error {
	if err := podnet.Firewall(n.config.Network); err != nil {
		return err
	}
	if err := n.store.ImportImages(ctx, n.components); err != nil {
		return err
	}
	fresh, err := kubeletcert.Ensure(ctx, n.self.Name, n.certificate)
	if err != nil || !fresh {
		return err
	}
	return host.RestartRunning(ctx, "kubelet", "kube-proxy")
}

// connect reaches the API with kubelet's certificate.
func (n node) connect() (kube.Client, error) {
	return kube.Connect(api.BalancedAPI, rest.TLSClientConfig{
		CAFile: pki.APIServing.CertFile(api.PKIDir), CertFile: kubeletcert.File, KeyFile: kubeletcert.File,
	})
}

// followCluster does all that needs the Node to exist.
func (n node) followCluster(ctx context.Context) error {
	client, err := n.connect()
	if err != nil {
		return err
	}
	// Listing needs the RBAC from the manifests, which kube-proxy needs too.
	err = loop.Until(ctx, n.log, "Waiting for the Node", func(ctx context.Context) error {
		if _, err := client.CoreV1().Nodes().Get(ctx, n.self.Name, metav1.GetOptions{}); err != nil {
			return err
		}
		_, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1})
		return err
	})
	if err != nil {
		return err
	}
	if err := host.Start(ctx, "kube-proxy"); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return n.revisions.Announce(ctx, client, n.self.Name) })
	group.Go(func() error { return n.renewCredentials(ctx, client) })
	if n.config.Pool != api.MasterPool {
		group.Go(func() error { return balancer.FollowMasters(ctx, n.log, client) })
	}
	if slices.Contains(n.config.Addons, api.MonitoringAddon) {
		group.Go(func() error { return n.serveOwnMetrics(ctx, client) })
	}
	if n.config.ServiceAddresses.First.IsValid() {
		group.Go(func() error { return n.announcer.Run(ctx, n.log, client, n.self) })
	}
	if n.config.Network.BuiltIn {
		group.Go(func() error { return podnet.Run(ctx, n.log, client, n.self, n.config.Network) })
		group.Go(func() error {
			if err := policy.AwaitFirst(ctx, client); err != nil {
				return err
			}
			return host.Start(ctx, "cluster-policy")
		})
	}
	return group.Wait()
}
