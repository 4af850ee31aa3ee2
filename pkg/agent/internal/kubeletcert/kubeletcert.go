// Package kubeletcert gets kubelet its first client certificate, which kubelet then rotates.
// Left to kubelet, a request made too early would cost a back-off of up to a minute.
package kubeletcert

import (
	"context"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/sirupsen/logrus"
	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/certificate"

	"github.com/installer/installer/pkg/agent/internal/configserver"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/pki"
)

const dir = "/var/lib/kubelet/pki"

// File holds kubelet's current certificate and key.
const File = dir + "/kubelet-client-current.pem"

// Source gets a certificate for a subject.
type Source func(ctx context.Context, subject pkix.Name) (pki.Pair, error)

// Ensure gets a certificate if kubelet has no valid one, and reports whether it did.
func Ensure(ctx context.Context, nodeName string, source Source) (bool, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return false, err
	}
	store, err := certificate.NewFileStore("kubelet-client", dir, dir, "", "")
	if err != nil {
		return false, err
	}
	subject := pkix.Name{CommonName: "system:node:" + nodeName, Organization: []string{"system:nodes"}}
	if current, err := store.Current(); err == nil && current.Leaf.Subject.CommonName == subject.CommonName && time.Now().Before(current.Leaf.NotAfter) {
		return false, nil
	}
	pair, err := source(ctx, subject)
	if err != nil {
		return false, err
	}
	_, err = store.Update(pair.Cert, pair.Key)
	return err == nil, err
}

// Sign is the source of a master, which holds the signer's key.
func Sign(signer pki.Pair) Source {
	return func(_ context.Context, subject pkix.Name) (pki.Pair, error) {
		return signer.Issue(pki.Leaf{Name: subject.CommonName, Groups: subject.Organization, Client: true, Lifetime: pki.OneYear}, time.Now())
	}
}

// Request is the source of a worker, which trades its role token for a credential and asks the API.
func Request(log logrus.FieldLogger, configServer configserver.Client, apiServer, caFile string) Source {
	return func(ctx context.Context, subject pkix.Name) (pki.Pair, error) {
		// Start afresh well before the credential expires.
		ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
		defer cancel()

		key, keyPEM, err := pki.NewKey()
		if err != nil {
			return pki.Pair{}, err
		}
		public, err := x509.MarshalPKIXPublicKey(key.Public())
		if err != nil {
			return pki.Pair{}, err
		}
		credential, err := configServer.Post(ctx, "credential", public)
		if err != nil {
			return pki.Pair{}, err
		}
		client, err := kube.Connect(apiServer, rest.TLSClientConfig{CAFile: caFile, CertData: credential, KeyData: keyPEM})
		if err != nil {
			return pki.Pair{}, err
		}
		request, err := cert.MakeCSR(key, &subject, nil, nil)
		if err != nil {
			return pki.Pair{}, err
		}
		signed, err := submit(ctx, log, client, clientSpec(WithProof(request, File)))
		return pki.Pair{Cert: signed, Key: keyPEM}, err
	}
}

func clientSpec(request []byte) certificatesv1.CertificateSigningRequestSpec {
	return certificatesv1.CertificateSigningRequestSpec{
		Request:    request,
		SignerName: certificatesv1.KubeAPIServerClientKubeletSignerName,
		Usages:     []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth},
	}
}

func submit(ctx context.Context, log logrus.FieldLogger, client kube.Client, spec certificatesv1.CertificateSigningRequestSpec) ([]byte, error) {
	requests := client.CertificatesV1().CertificateSigningRequests()
	var csr *certificatesv1.CertificateSigningRequest
	err := loop.Until(ctx, log, "Asking for a node certificate", func(ctx context.Context) (err error) {
		csr, err = requests.Create(ctx, &certificatesv1.CertificateSigningRequest{
			ObjectMeta: metav1.ObjectMeta{GenerateName: "node-"},
			Spec:       spec,
		}, metav1.CreateOptions{})
		return err
	})
	if err != nil {
		return nil, err
	}

	name := csr.Name
	err = loop.Until(ctx, log, "Waiting for request "+name, func(ctx context.Context) (err error) {
		csr, err = requests.Get(ctx, name, metav1.GetOptions{})
		if err == nil && len(csr.Status.Certificate) == 0 && refusal(csr) == "" {
			return errors.New("not signed yet")
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if reason := refusal(csr); reason != "" {
		loop.Sleep(ctx, 10*time.Second) // every try leaves a request behind
		return nil, fmt.Errorf("the request was refused: %s", reason)
	}
	return csr.Status.Certificate, nil
}

func refusal(csr *certificatesv1.CertificateSigningRequest) string {
	for _, condition := range csr.Status.Conditions {
		if condition.Type == certificatesv1.CertificateDenied || condition.Type == certificatesv1.CertificateFailed {
			return string(condition.Type) + ": " + condition.Message
		}
	}
	return ""
}
