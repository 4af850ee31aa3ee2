package approver

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/installer/installer/pkg/agent/internal/configserver"
	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/kubeletcert"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/api"
)

// verdict has no answer for a request that is left pending: for later, or for an administrator.
type verdict struct {
	answer certificatesv1.RequestConditionType
	reason string
}

func approve(reason string) verdict { return verdict{certificatesv1.CertificateApproved, reason} }
func deny(reason string) verdict    { return verdict{certificatesv1.CertificateDenied, reason} }

// policy keeps a worker's token from becoming another node.
// The signer sets key usages, so they are not checked here.
type policy struct {
	config  api.AgentConfig
	masters members.List
	nodes   []*corev1.Node
	// balancers are the addresses of api-int.
	balancers []netip.Addr
	// signers are the trusted CAs of kubelets' certificates.
	signers *x509.CertPool
}

func (p policy) judge(csr *certificatesv1.CertificateSigningRequest) verdict {
	joiner := slices.Contains(csr.Spec.Groups, configserver.JoinerGroup)
	serving := csr.Spec.SignerName == certificatesv1.KubeletServingSignerName
	client := csr.Spec.SignerName == certificatesv1.KubeAPIServerClientKubeletSignerName
	switch {
	case !joiner && !slices.Contains(csr.Spec.Groups, "system:nodes"):
		return verdict{}
	case !serving && !client:
		return deny("a machine gets node certificates only")
	}

	request, err := parse(csr.Spec.Request)
	if err != nil {
		return deny(err.Error())
	}
	name, ok := strings.CutPrefix(request.Subject.CommonName, "system:node:")
	switch {
	case !ok || len(validation.IsDNS1123Subdomain(name)) > 0 || !slices.Equal(request.Subject.Organization, []string{"system:nodes"}):
		return deny("the subject is not a node's")
	case len(request.EmailAddresses)+len(request.URIs) > 0, client && len(request.DNSNames)+len(request.IPAddresses) > 0:
		return deny("the request has names that a node has no use for")
	case p.namesAPI(name):
		return deny(name + " is a name of the API")
	case joiner && client:
		return p.judgeJoiner(name, csr.Spec.Request)
	case csr.Spec.Username != request.Subject.CommonName:
		return deny("only " + name + " itself may ask for this")
	case client:
		return approve("the node renews its own certificate")
	}
	return p.judgeServing(name, request)
}

func parse(text []byte) (*x509.CertificateRequest, error) {
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, errors.New("the request is not PEM")
	}
	return x509.ParseCertificateRequest(block.Bytes)
}

// judgeJoiner gives a Node's name, and so its pods' Secrets, only to the machine that had it.
func (p policy) judgeJoiner(name string, request []byte) verdict {
	if p.masters.Has(name) {
		return deny(name + " is a master")
	}
	node := p.node(name)
	if node == nil && p.namedLikeMaster(name) {
		return deny(name + " is a name for a master")
	} else if node == nil {
		return approve("a new node with a role token")
	}
	last, err := kubeletcert.Proof(request, p.signers)
	switch {
	case err != nil, last.Subject.CommonName != "system:node:"+name:
		return deny("there is a Node " + name + ", and this machine has no certificate of it. If it replaces that machine, run `kubectl delete node " + name + "`")
	case live(node) && time.Now().After(last.NotAfter):
		return deny(name + " is a live node")
	}
	return approve("the node has the key of its last certificate")
}

// masterName matches a name such as demo-master-0 or demo-master-spare, which may have a domain.
var masterName = regexp.MustCompile(`^([^.]*master-?)(?:\d+|spare)(\..*)?$`)

// namedLikeMaster is true of a master's name with another number. No certificate can be revoked, so
// one that was taken before that master is added or replaced would later reach its pods' Secrets.
func (p policy) namedLikeMaster(name string) bool {
	unnumbered := func(name string) string { return masterName.ReplaceAllString(name, "$1#$2") }
	return slices.ContainsFunc(p.masters, func(m host.Identity) bool { return unnumbered(m.Name) == unnumbered(name) })
}

func (p policy) judgeServing(name string, request *x509.CertificateRequest) verdict {
	for _, dnsName := range request.DNSNames {
		if dnsName != name {
			return deny(dnsName + " is not the node's name")
		}
	}
	own := p.node(name)
	if own == nil {
		return verdict{}
	}
	for _, ip := range request.IPAddresses {
		address, _ := netip.AddrFromSlice(ip)
		if address = address.Unmap(); !p.mayHold(name, address) {
			return deny(address.String() + " belongs to another node or to the API")
		}
		if !reports(own, address) {
			return verdict{} // our copy of the Node may be behind
		}
	}
	return approve("the node's own name and addresses")
}

// mayHold distrusts what a Node says of itself: it can report any address.
func (p policy) mayHold(name string, address netip.Addr) bool {
	if i := slices.IndexFunc(p.masters, func(m host.Identity) bool { return m.Address == address }); i >= 0 {
		return p.masters[i].Name == name
	}
	return address.IsGlobalUnicast() &&
		!slices.Contains(p.config.ExtraSANs, address.String()) &&
		!p.config.Network.Services.Contains(address) &&
		!p.config.Network.Pods.Contains(address) &&
		!slices.ContainsFunc(p.balancers, func(a netip.Addr) bool { return a.Unmap() == address }) &&
		!slices.ContainsFunc(p.nodes, func(n *corev1.Node) bool { return n.Name != name && live(n) && reports(n, address) })
}

func (p policy) namesAPI(name string) bool {
	return slices.Contains(p.config.APINames(), name) || net.ParseIP(name) != nil
}

func (p policy) node(name string) *corev1.Node {
	if i := slices.IndexFunc(p.nodes, func(n *corev1.Node) bool { return n.Name == name }); i >= 0 {
		return p.nodes[i]
	}
	return nil
}

// live is false once a node's kubelet has gone quiet. Its address may then pass to a successor.
func live(node *corev1.Node) bool { return kube.Readiness(node).Status != corev1.ConditionUnknown }

func reports(node *corev1.Node, address netip.Addr) bool {
	return slices.ContainsFunc(node.Status.Addresses, func(a corev1.NodeAddress) bool { return a.Address == address.String() })
}
