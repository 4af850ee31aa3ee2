// Package approver decides on nodes' certificate requests, and signs those that are approved.
package approver

import (
	"context"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/sirupsen/logrus"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// Approver answers certificate requests. One runs in a cluster at a time.
type Approver struct {
	Log     logrus.FieldLogger
	Client  kube.Client
	Config  api.AgentConfig
	Masters members.List
	Signer  pki.Pair
	Nodes   kube.Watch[*corev1.Node]
	// Changed is signalled when a Node changes.
	Changed chan struct{}
}

// Run answers requests until ctx ends.
func (a Approver) Run(ctx context.Context) error {
	source := cache.NewListWatchFromClient(a.Client.CertificatesV1().RESTClient(), "certificatesigningrequests", "", fields.Everything())
	requests, err := kube.NewWatch(ctx, source, &certificatesv1.CertificateSigningRequest{}, a.Changed)
	if err != nil {
		return err
	}
	return loop.Keep(ctx, a.Log, "Approving certificates", time.Minute, a.Changed, func(ctx context.Context) error {
		var errs []error
		for _, csr := range requests.List() {
			errs = append(errs, a.sign(ctx, csr))
		}
		pending := slices.DeleteFunc(requests.List(), func(csr *certificatesv1.CertificateSigningRequest) bool { return len(csr.Status.Conditions) > 0 })
		if len(pending) == 0 {
			return errors.Join(errs...)
		}
		balancers, err := net.DefaultResolver.LookupNetIP(ctx, "ip4", a.Config.InternalName())
		if err != nil {
			return err
		}
		signers, err := pki.KubeletSigner.Pool(api.PKIDir)
		if err != nil {
			return err
		}
		policy := policy{config: a.Config, masters: a.Masters, nodes: a.Nodes.List(), balancers: balancers, signers: signers}
		for _, csr := range pending {
			errs = append(errs, a.answer(ctx, csr, policy.judge(csr)))
		}
		return errors.Join(errs...)
	})
}

func (a Approver) answer(ctx context.Context, csr *certificatesv1.CertificateSigningRequest, v verdict) error {
	if v.answer == "" {
		return nil
	}
	csr = csr.DeepCopy()
	csr.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{
		{Type: v.answer, Status: corev1.ConditionTrue, Reason: "ClusterAgent", Message: v.reason},
	}
	_, err := a.Client.CertificatesV1().CertificateSigningRequests().UpdateApproval(ctx, csr.Name, csr, metav1.UpdateOptions{})
	switch {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return nil // our copy was stale, and the watch brings the new one
	case err == nil:
		a.Log.Infof("%s request %s of %s: %s", v.answer, csr.Name, csr.Spec.Username, v.reason)
	}
	return err
}
