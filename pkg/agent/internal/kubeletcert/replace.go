package kubeletcert

import (
	"context"
	"crypto/x509"
	"errors"
	"slices"
	"time"

	"github.com/sirupsen/logrus"
	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/certificate"

	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/pki"
)

// Renewer gets a new key and certificate with the names of an old one.
type Renewer func(ctx context.Context, old *x509.Certificate) (pki.Pair, error)

// Replace renews kubelet's client and serving certificates if a CA that is retiring has signed them.
// It reports whether it renewed any, even with an error, since kubelet reads them only as it starts.
func Replace(ctx context.Context, retiring pki.Pair, renew Renewer) (bool, error) {
	return replaceIn(ctx, dir, retiring, renew)
}

func replaceIn(ctx context.Context, dir string, retiring pki.Pair, renew Renewer) (replaced bool, err error) {
	for _, name := range []string{"kubelet-client", "kubelet-server"} {
		store, err := certificate.NewFileStore(name, dir, dir, "", "")
		if err != nil {
			return replaced, err
		}
		// kubelet asks for one that it lacks.
		current, err := store.Current()
		if err != nil || !retiring.Signed(current.Leaf) {
			continue
		}
		pair, err := renew(ctx, current.Leaf)
		if err != nil {
			return replaced, err
		}
		if _, err := store.Update(pair.Cert, pair.Key); err != nil {
			return replaced, err
		}
		replaced = true
	}
	return replaced, nil
}

// SignAgain is the Renewer of a master. The approver might answer it from a master that still has the old key.
func SignAgain(signer pki.Pair) Renewer {
	return func(_ context.Context, old *x509.Certificate) (pki.Pair, error) {
		leaf := pki.Leaf{Name: old.Subject.CommonName, Groups: old.Subject.Organization, Hosts: slices.Clone(old.DNSNames), Client: !serves(old), Lifetime: pki.OneYear}
		for _, address := range old.IPAddresses {
			leaf.Hosts = append(leaf.Hosts, address.String())
		}
		return signer.Issue(leaf, time.Now())
	}
}

// RequestAgain is the Renewer of a worker, which asks the API as kubelet would.
func RequestAgain(log logrus.FieldLogger, client kube.Client, retiring pki.Pair) Renewer {
	return func(ctx context.Context, old *x509.Certificate) (pki.Pair, error) {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		key, keyPEM, err := pki.NewKey()
		if err != nil {
			return pki.Pair{}, err
		}
		request, err := cert.MakeCSR(key, &old.Subject, old.DNSNames, old.IPAddresses)
		if err != nil {
			return pki.Pair{}, err
		}
		spec := clientSpec(request)
		if serves(old) {
			spec.SignerName, spec.Usages = certificatesv1.KubeletServingSignerName, []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageServerAuth}
		}
		signed, err := submit(ctx, log, client, spec)
		if err != nil {
			return pki.Pair{}, err
		}
		chain, err := cert.ParseCertsPEM(signed)
		if err == nil && retiring.Signed(chain[0]) {
			err = errors.New("a master still signs with the old CA")
		}
		return pki.Pair{Cert: signed, Key: keyPEM}, err
	}
}

func serves(c *x509.Certificate) bool {
	return slices.Contains(c.ExtKeyUsage, x509.ExtKeyUsageServerAuth)
}
