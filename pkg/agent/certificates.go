package agent

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// certificateLifetime can be shortened in the agent's environment, to see renewals.
var certificateLifetime = func() time.Duration {
	given, _ := time.ParseDuration(os.Getenv("CLUSTER_AGENT_LEAF_LIFETIME"))
	return cmp.Or(given, pki.OneYear)
}()

// ownCertificate is a certificate that a machine issues for itself. It shares <file>.pem with its key,
// and whatever uses it reads the file again, so renewing needs no restart.
type ownCertificate struct {
	file   string
	signer pki.Authority
	pki.Leaf
}

func (l ownCertificate) path(dir string) string { return filepath.Join(dir, l.file+".pem") }

func clientCertificate(file string, signer pki.Authority, name string, groups ...string) ownCertificate {
	return ownCertificate{file, signer, pki.Leaf{Name: name, Groups: groups, Client: true, Lifetime: certificateLifetime}}
}

// The bootstrap machine needs these two as well.
var (
	agentClient = clientCertificate("cluster-agent", pki.APIClients, "system:cluster-agent", "system:masters")
	etcdClient  = clientCertificate("etcd-client", pki.Etcd, "etcd-client")
)

// controlPlanePair is what a master serves health checks and metrics with.
const controlPlanePair = "control-plane"

func (m machine) masterCertificates() []ownCertificate {
	own := []string{"127.0.0.1", m.self.Address.String()}
	apiHosts := append(append(m.config.APINames(), m.config.Network.APIService().String()), own...)
	return []ownCertificate{
		agentClient,
		etcdClient,
		{"etcd", pki.Etcd, pki.Leaf{Name: m.self.Name, Hosts: own, Client: true, Lifetime: certificateLifetime}},
		{"kube-apiserver", pki.APIServing, pki.Leaf{Name: "kube-apiserver", Hosts: apiHosts, Lifetime: certificateLifetime}},
		{controlPlanePair, pki.APIServing, pki.Leaf{Name: m.self.Name, Hosts: own, Lifetime: certificateLifetime}},
		{"node-api", pki.NodeAPI, revision.MasterLeaf(m.self.Name, m.self.Address, certificateLifetime)},
		clientCertificate("kube-controller-manager", pki.APIClients, "system:kube-controller-manager"),
		clientCertificate("kube-scheduler", pki.APIClients, "system:kube-scheduler"),
		clientCertificate("kubelet-client", pki.APIClients, "kube-apiserver-kubelet-client"),
		clientCertificate("aggregator", pki.Aggregator, "aggregator"),
	}
}

// renewCertificates issues the certificates that are missing from dir, near their end, or of a CA that no longer signs.
func renewCertificates(dir string, certificates []ownCertificate, now time.Time) error {
	for _, l := range certificates {
		signer, err := l.signer.Load(dir)
		if err != nil {
			return err
		}
		if old, err := tls.LoadX509KeyPair(l.path(dir), l.path(dir)); err == nil && l.Fresh(old.Leaf, now) && signer.Signed(old.Leaf) {
			continue
		}
		pair, err := signer.Issue(l.Leaf, now)
		if err != nil {
			return err
		}
		if err := renameio.WriteFile(l.path(dir), pair.PEM(), 0o600, renameio.WithTempDir(dir)); err != nil {
			return err
		}
	}
	return nil
}

// keepCertificates renews a master's certificates, and tells the cluster when they end.
func (m machine) keepCertificates(ctx context.Context, client kube.Client) error {
	return loop.Keep(ctx, m.log, "Renewing certificates", min(time.Hour, certificateLifetime/20), nil, func(ctx context.Context) error {
		if err := renewCertificates(api.PKIDir, m.masterCertificates(), time.Now()); err != nil {
			return err
		}
		var expiries []api.Expiry
		for _, l := range m.masterCertificates() {
			pair, err := tls.LoadX509KeyPair(l.path(api.PKIDir), l.path(api.PKIDir))
			if err != nil {
				return err
			}
			expiries = append(expiries, api.Expiry{Name: l.file, NotAfter: pair.Leaf.NotAfter, Renewed: true})
		}
		text, err := json.Marshal(expiries)
		if err != nil {
			return err
		}
		// Each master owns one key.
		own := applycore.ConfigMap(api.CertificatesConfigMap, metav1.NamespaceSystem).WithData(map[string]string{m.self.Name: string(text)})
		_, err = client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Apply(ctx, own, metav1.ApplyOptions{FieldManager: "cluster-agent-" + m.self.MachineID, Force: true})
		return err
	})
}
