package operator

import (
	"context"
	"crypto/tls"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/installer/installer/internal/addon"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

func (o Operator) issueCertificates(ctx context.Context) error {
	var errs []error
	for _, a := range addon.Among(o.Config.Addons) {
		if a.Certificate != nil {
			errs = append(errs, o.issue(ctx, *a.Certificate))
		}
	}
	return errors.Join(errs...)
}

// issue makes the Secret, and renews it for as long as it holds a certificate of ours.
func (o Operator) issue(ctx context.Context, c addon.Certificate) error {
	leaf := pki.Leaf{Name: c.Secret, Hosts: c.HostsIn(o.Config.Domain), Lifetime: pki.OneYear}
	authority := pki.Authority(c.Signer)
	signer, err := authority.Load(api.PKIDir)
	if err != nil {
		return err
	}
	secrets := o.Client.CoreV1().Secrets(c.Namespace)
	old, err := secrets.Get(ctx, c.Secret, metav1.GetOptions{})
	if err == nil {
		pair, err := tls.X509KeyPair(old.Data[corev1.TLSCertKey], old.Data[corev1.TLSPrivateKeyKey])
		if err != nil || !authority.Names(pair.Leaf) || leaf.Fresh(pair.Leaf, time.Now()) && signer.Signed(pair.Leaf) {
			return err
		}
	} else if !apierrors.IsNotFound(err) {
		return err
	}
	pair, err := signer.Issue(leaf, time.Now())
	if err != nil {
		return err
	}
	_, err = secrets.Apply(ctx, applycore.Secret(c.Secret, c.Namespace).WithType(corev1.SecretTypeTLS).
		WithData(map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key}), kube.Owned)
	return err
}
