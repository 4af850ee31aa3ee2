package agent

import (
	"crypto/tls"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"github.com/installer/installer/pkg/pki"
)

// leaf is a certificate that a machine issues for itself. It shares <file>.pem with its key,
// and whatever uses it reads the file again, so renewing needs no restart.
type leaf struct {
	file   string
	signer pki.Authority
	pki.Leaf
}

func (l leaf) path(dir string) string { return filepath.Join(dir, l.file+".pem") }

func clientLeaf(file string, signer pki.Authority, name string, groups ...string) leaf {
	return leaf{file, signer, pki.Leaf{Name: name, Groups: groups, Client: true, Lifetime: pki.OneYear}}
}

// The bootstrap machine needs these two as well.
var (
	agentClient = clientLeaf("cluster-agent", pki.APIClients, "system:cluster-agent", "system:masters")
	etcdClient  = clientLeaf("etcd-client", pki.Etcd, "etcd-client")
)

// controlPlanePair is what a master serves health checks and metrics with.
const controlPlanePair = "control-plane"

func (m machine) masterLeaves() []leaf {
	own := []string{"127.0.0.1", m.self.Address.String()}
	apiHosts := append(append(m.config.APINames(), m.config.Network.APIService().String()), own...)
	return []leaf{
		agentClient,
		etcdClient,
		{"etcd", pki.Etcd, pki.Leaf{Name: m.self.Name, Hosts: own, Client: true, Lifetime: pki.OneYear}},
		{"kube-apiserver", pki.APIServing, pki.Leaf{Name: "kube-apiserver", Hosts: apiHosts, Lifetime: pki.OneYear}},
		{controlPlanePair, pki.APIServing, pki.Leaf{Name: m.self.Name, Hosts: own, Lifetime: pki.OneYear}},
		clientLeaf("kube-controller-manager", pki.APIClients, "system:kube-controller-manager"),
		clientLeaf("kube-scheduler", pki.APIClients, "system:kube-scheduler"),
		clientLeaf("kubelet-client", pki.APIClients, "kube-apiserver-kubelet-client"),
		clientLeaf("aggregator", pki.Aggregator, "aggregator"),
	}
}

// renewLeaves issues the leaves that are missing from dir, or near their end.
func renewLeaves(dir string, leaves []leaf, now time.Time) error {
	for _, l := range leaves {
		if old, err := tls.LoadX509KeyPair(l.path(dir), l.path(dir)); err == nil && l.Fresh(old.Leaf, now) {
			continue
		}
		signer, err := l.signer.Load(dir)
		if err != nil {
			return err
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
