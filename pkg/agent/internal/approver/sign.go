package approver

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/installer/installer/pkg/pki"
)

// sign answers a kubelet's request that we or an administrator approved. The stock signer backdates by five minutes only.
func (a Approver) sign(ctx context.Context, csr *certificatesv1.CertificateSigningRequest) error {
	ours := csr.Spec.SignerName == certificatesv1.KubeletServingSignerName || csr.Spec.SignerName == certificatesv1.KubeAPIServerClientKubeletSignerName
	conditions := csr.Status.Conditions
	if !ours || len(csr.Status.Certificate) > 0 || len(conditions) != 1 || conditions[0].Type != certificatesv1.CertificateApproved {
		return nil
	}
	csr = csr.DeepCopy()
	var err error
	if csr.Status.Certificate, err = certify(a.Signer, csr.Spec, time.Now()); err != nil {
		csr.Status.Conditions = append(csr.Status.Conditions, certificatesv1.CertificateSigningRequestCondition{
			Type: certificatesv1.CertificateFailed, Status: corev1.ConditionTrue, Reason: "ClusterAgent", Message: err.Error(),
		})
	}
	_, err = a.Client.CertificatesV1().CertificateSigningRequests().UpdateStatus(ctx, csr, metav1.UpdateOptions{})
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil // our copy was stale, and the watch brings the new one
	}
	return err
}

func certify(signer pki.Pair, spec certificatesv1.CertificateSigningRequestSpec, now time.Time) ([]byte, error) {
	request, err := parse(spec.Request)
	if err != nil {
		return nil, err
	}
	subject := request.Subject
	if !strings.HasPrefix(subject.CommonName, "system:node:") || !slices.Equal(subject.Organization, []string{"system:nodes"}) {
		return nil, errors.New("the subject is not a node's")
	}
	leaf := pki.Leaf{Name: subject.CommonName, Groups: subject.Organization, Lifetime: pki.OneYear}
	if spec.SignerName == certificatesv1.KubeAPIServerClientKubeletSignerName {
		leaf.Client = true
	} else {
		leaf.Hosts = slices.Clone(request.DNSNames)
		for _, address := range request.IPAddresses {
			leaf.Hosts = append(leaf.Hosts, address.String())
		}
		// A certificate with no usage at all would be good for any.
		if len(leaf.Hosts) == 0 {
			return nil, errors.New("a serving certificate needs a name or an address")
		}
	}
	if err := request.CheckSignature(); err != nil {
		return nil, err
	}
	return signer.Sign(leaf, request.PublicKey, now)
}
