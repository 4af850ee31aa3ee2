package approver

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/installer/installer/pkg/agent/internal/configserver"
	"github.com/installer/installer/pkg/agent/internal/kubeletcert"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

func node(name string, ready corev1.ConditionStatus, addresses ...string) *corev1.Node {
	n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}
	for _, address := range addresses {
		n.Status.Addresses = append(n.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: address})
	}
	return n
}

func TestPolicy(t *testing.T) {
	p := policy{
		config: api.AgentConfig{Domain: "demo.test", Network: api.Network{
			Pods: netip.MustParsePrefix("10.128.0.0/14"), Services: netip.MustParsePrefix("172.30.0.0/16"),
		}},
		masters: members.List{
			{Name: "master", Address: netip.MustParseAddr("10.0.0.9")}, {Name: "demo-master-1", Address: netip.MustParseAddr("10.0.0.8")},
		},
		balancers: []netip.Addr{netip.MustParseAddr("10.0.0.2"), netip.MustParseAddr("10.0.0.9")},
		nodes: []*corev1.Node{
			node("master", "True", "10.0.0.9"),
			node("worker", "True", "10.0.0.10"),
			node("starting", "False", "10.0.0.11"),
			node("dead", "Unknown", "10.0.0.12"),
			node("heir", "True", "10.0.0.12"),
			node("liar", "True", "10.0.0.13", "10.0.0.11", "10.0.0.8", "10.0.0.2", "172.30.0.1", "127.0.0.1"),
		},
	}
	const (
		client, serving           = certificatesv1.KubeAPIServerClientKubeletSignerName, certificatesv1.KubeletServingSignerName
		approved, denied, pending = certificatesv1.CertificateApproved, certificatesv1.CertificateDenied, ""
		joiner, user              = "joiner", "user"
	)
	key, _, err := pki.NewKey()
	require.NoError(t, err)

	for _, c := range []struct {
		name, from, signer, subject string
		group, dns, ip              string
		want                        certificatesv1.RequestConditionType
	}{
		{name: "a new node", from: joiner, signer: client, subject: "new", want: approved},
		{name: "a silent node's name", from: joiner, signer: client, subject: "dead", want: denied},
		{name: "the next master's name", from: joiner, signer: client, subject: "demo-master-3", want: denied},
		{name: "the spare master's name", from: joiner, signer: client, subject: "demo-master-spare", want: denied},
		{name: "a worker of a pool called ci-master", from: joiner, signer: client, subject: "demo-ci-master-0", want: approved},
		{name: "a live node's name", from: joiner, signer: client, subject: "worker", want: denied},
		{name: "a starting node's name", from: joiner, signer: client, subject: "starting", want: denied},
		{name: "a master that has no Node", from: joiner, signer: client, subject: "demo-master-1", want: denied},
		{name: "the API's name", from: joiner, signer: client, subject: "api-int.demo.test", want: denied},
		{name: "another group", from: joiner, signer: client, subject: "new", group: "system:masters", want: denied},
		{name: "a client with a host name", from: joiner, signer: client, subject: "new", dns: "new", want: denied},
		{name: "another signer", from: joiner, signer: certificatesv1.KubeAPIServerClientSignerName, subject: "new", want: denied},
		{name: "serving before joining", from: joiner, signer: serving, subject: "worker", dns: "worker", want: denied},
		{name: "a renewal", from: "master", signer: client, subject: "master", want: approved},
		{name: "a renewal for another", from: "worker", signer: client, subject: "master", want: denied},
		{name: "its own name and address", from: "worker", signer: serving, subject: "worker", dns: "worker", ip: "10.0.0.10", want: approved},
		{name: "a master that api-int points at", from: "master", signer: serving, subject: "master", ip: "10.0.0.9", want: approved},
		{name: "an address not reported yet", from: "worker", signer: serving, subject: "worker", ip: "10.0.0.99", want: pending},
		{name: "another node's host name", from: "liar", signer: serving, subject: "liar", dns: "worker", want: denied},
		{name: "another node's address", from: "liar", signer: serving, subject: "liar", ip: "10.0.0.11", want: denied},
		{name: "a dead node's address", from: "heir", signer: serving, subject: "heir", ip: "10.0.0.12", want: approved},
		{name: "a master's address", from: "liar", signer: serving, subject: "liar", ip: "10.0.0.8", want: denied},
		{name: "the balancer's address", from: "liar", signer: serving, subject: "liar", ip: "10.0.0.2", want: denied},
		{name: "the API's Service", from: "liar", signer: serving, subject: "liar", ip: "172.30.0.1", want: denied},
		{name: "loopback", from: "liar", signer: serving, subject: "liar", ip: "127.0.0.1", want: denied},
		{name: "a person's request", from: user, signer: client, subject: "new", want: pending},
	} {
		t.Run(c.name, func(t *testing.T) {
			subject := pkix.Name{CommonName: "system:node:" + c.subject, Organization: []string{"system:nodes"}}
			var (
				names []string
				ips   []net.IP
			)
			if c.group != "" {
				subject.Organization = append(subject.Organization, c.group)
			}
			if c.dns != "" {
				names = []string{c.dns}
			}
			if c.ip != "" {
				ips = []net.IP{net.ParseIP(c.ip)}
			}
			request, err := cert.MakeCSR(key, &subject, names, ips)
			require.NoError(t, err)

			spec := certificatesv1.CertificateSigningRequestSpec{Request: request, SignerName: c.signer, Username: c.from}
			if c.from == joiner {
				spec.Groups = []string{configserver.JoinerGroup}
			} else if c.from != user {
				spec.Username, spec.Groups = "system:node:"+c.from, []string{"system:nodes"}
			}
			got := p.judge(&certificatesv1.CertificateSigningRequest{Spec: spec})
			assert.Equal(t, c.want, got.answer, got.reason)
		})
	}
}

func TestOnlyItsOwnMachineGetsANodesName(t *testing.T) {
	yearsAgo := func(n int) time.Time { return time.Now().AddDate(-n, 0, -2) }
	keys, err := pki.Generate(time.Now())
	require.NoError(t, err)
	p := policy{signers: x509.NewCertPool(), nodes: []*corev1.Node{node("off", "Unknown"), node("on", "True")}}
	p.signers.AppendCertsFromPEM(keys.Authorities[pki.KubeletSigner].Cert)
	newRequest := func(name string) []byte {
		key, _, err := pki.NewKey()
		require.NoError(t, err)
		request, err := cert.MakeCSR(key, &pkix.Name{CommonName: "system:node:" + name, Organization: []string{"system:nodes"}}, nil, nil)
		require.NoError(t, err)
		return request
	}

	const approved, denied = certificatesv1.CertificateApproved, certificatesv1.CertificateDenied
	for _, c := range []struct {
		name, asks, had string
		signer          pki.Authority
		age             int
		copied          bool
		want            certificatesv1.RequestConditionType
	}{
		{name: "off for over a year", asks: "off", had: "off", signer: pki.KubeletSigner, age: 1, want: approved},
		{name: "a valid certificate", asks: "on", had: "on", signer: pki.KubeletSigner, want: approved},
		{name: "an expired one of a live node", asks: "on", had: "on", signer: pki.KubeletSigner, age: 1, want: denied},
		{name: "another node's", asks: "off", had: "on", signer: pki.KubeletSigner, want: denied},
		{name: "another CA's", asks: "off", had: "off", signer: pki.Journal, want: denied},
		{name: "the proof of another request", asks: "off", had: "off", signer: pki.KubeletSigner, copied: true, want: denied},
	} {
		t.Run(c.name, func(t *testing.T) {
			last, err := keys.Authorities[c.signer].Issue(pki.Leaf{Name: "system:node:" + c.had, Client: true, Lifetime: pki.OneYear}, yearsAgo(c.age))
			require.NoError(t, err)
			file := filepath.Join(t.TempDir(), "kubelet.pem")
			require.NoError(t, os.WriteFile(file, last.PEM(), 0o600))
			plain := newRequest(c.asks)
			request := kubeletcert.WithProof(plain, file)
			if c.copied {
				request = slices.Concat(newRequest(c.asks), request[len(plain):])
			}
			got := p.judge(&certificatesv1.CertificateSigningRequest{Spec: certificatesv1.CertificateSigningRequestSpec{
				Request: request, SignerName: certificatesv1.KubeAPIServerClientKubeletSignerName, Groups: []string{configserver.JoinerGroup},
			}})
			assert.Equal(t, c.want, got.answer, got.reason)
		})
	}
}
