package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/installer/installer/internal/satoken"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/pki"
)

const (
	// secretsPage keeps a page of the largest Secrets within the memory of a small master.
	secretsPage    = 100
	parallelWrites = 8
)

// StaleKeys is the advice for a directory whose keys are older than its cluster's.
const StaleKeys = "Use the directory that rotated them, or restore one from a backup that was made since. " +
	"That directory can also restore the data of an earlier backup"

// unauthorized explains a 401. It comes from the directory's own cluster, since the server's certificate has passed.
func unauthorized(err error) error {
	return fmt.Errorf("the cluster refuses this directory's certificate (%w): its credentials have been rotated since, or a clock is wrong.\n%s", err, StaleKeys)
}

// AwaitVerdict returns once the API accepts an administrator's certificate, or once it refuses it.
func (c *Cluster) AwaitVerdict(ctx context.Context, admin pki.Pair, accepted bool) error {
	config := rest.CopyConfig(c.Config)
	config.CertData, config.KeyData = admin.Cert, admin.Key
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	return c.Retry(ctx, "checking which certificates the API accepts", func(ctx context.Context) error {
		switch _, err := client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{}); {
		case err == nil && !accepted:
			return errors.New("it still accepts those of the old CA")
		case !apierrors.IsUnauthorized(err):
			return err
		case accepted:
			return errors.New("it refuses those of the new CA")
		}
		return nil
	})
}

// eachSecret calls do for the Secrets that a field selector picks, several at a time.
func (c *Cluster) eachSecret(ctx context.Context, selector string, do func(context.Context, corev1.Secret) error) (count int, err error) {
	for next, more := "", true; more; more = next != "" {
		var page *corev1.SecretList
		err := c.Retry(ctx, "reading the Secrets", func(ctx context.Context) (err error) {
			page, err = c.Kube.CoreV1().Secrets("").List(ctx, metav1.ListOptions{FieldSelector: selector, Limit: secretsPage, Continue: next})
			// The server then offers to go on from the same name in a later list. What was written since needs nothing from us.
			if expired, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsResourceExpired(err) {
				next = expired.ErrStatus.Continue
			}
			return err
		})
		if err != nil {
			return count, err
		}
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(parallelWrites)
		for _, secret := range page.Items {
			group.Go(func() error { return do(ctx, secret) })
		}
		if err := group.Wait(); err != nil {
			return count, err
		}
		count, next = count+len(page.Items), page.Continue
	}
	return count, nil
}

// RewriteSecrets has every Secret stored under the API servers' first key, and counts them.
// A server stores even an empty patch if it had to read the object with another key.
func (c *Cluster) RewriteSecrets(ctx context.Context) (int, error) {
	return c.eachSecret(ctx, "", func(ctx context.Context, secret corev1.Secret) error {
		return c.Retry(ctx, "rewriting the Secret "+secret.Namespace+"/"+secret.Name, func(ctx context.Context) error {
			_, err := c.Kube.CoreV1().Secrets(secret.Namespace).Patch(ctx, secret.Name, types.MergePatchType, []byte("{}"), metav1.PatchOptions{FieldManager: fieldManager})
			return ignoreNotFound(err)
		})
	})
}

// ReissueTokens gives a new token to each Secret of a service account whose token is not of the given key.
func (c *Cluster) ReissueTokens(ctx context.Context, keyID string) error {
	_, err := c.eachSecret(ctx, "type="+string(corev1.SecretTypeServiceAccountToken), func(ctx context.Context, secret corev1.Secret) error {
		name := secret.Namespace + "/" + secret.Name
		switch {
		case satoken.KeyID(secret.Data[corev1.ServiceAccountTokenKey]) == keyID:
			return nil
		case secret.Immutable != nil && *secret.Immutable:
			c.Log.Warnf("The Secret %s is immutable, and its token stops working; delete it and create it again", name)
			return nil
		}
		c.Log.Warnf("The Secret %s gets a new token; copies of the old one stop working", name)
		return c.Retry(ctx, "waiting for a new token in the Secret "+name, func(ctx context.Context) error { return c.reissueToken(ctx, secret, keyID) })
	})
	return err
}

// reissueToken relies on the controller manager, which fills in a token that is missing.
func (c *Cluster) reissueToken(ctx context.Context, listed corev1.Secret, keyID string) error {
	secrets := c.Kube.CoreV1().Secrets(listed.Namespace)
	secret, err := secrets.Get(ctx, listed.Name, metav1.GetOptions{})
	if err != nil {
		return ignoreNotFound(err)
	}
	if token := secret.Data[corev1.ServiceAccountTokenKey]; satoken.KeyID(token) == keyID {
		return nil
	} else if len(token) > 0 {
		delete(secret.Data, corev1.ServiceAccountTokenKey)
		if _, err := secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: fieldManager}); err != nil {
			return err
		}
	}
	return errors.New("the controller manager has not made one yet")
}

// SetClientCAs sets the CAs whose clients the controller manager, the scheduler and extension API servers accept.
// API servers add theirs to this ConfigMap, and remove only those that have expired.
func (c *Cluster) SetClientCAs(ctx context.Context, keys pki.Keys) error {
	patch, err := json.Marshal(corev1.ConfigMap{Data: map[string]string{
		"client-ca-file":               string(slices.Concat(keys.Trusted(pki.APIClients), keys.Trusted(pki.KubeletSigner))),
		"requestheader-client-ca-file": string(keys.Trusted(pki.Aggregator)),
	}})
	if err != nil {
		return err
	}
	return c.Retry(ctx, "removing the old CAs from extension-apiserver-authentication", func(ctx context.Context) error {
		_, err := c.configMaps().Patch(ctx, "extension-apiserver-authentication", types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
		return ignoreNotFound(err)
	})
}

// AwaitRenewed returns once each Node that counts has replaced what a rotation's old keys had signed. It names the pods that got no new token.
func (c *Cluster) AwaitRenewed(ctx context.Context, rotation int64, counts func(Node) bool) (stalePods []string, err error) {
	err = c.AwaitNodes(ctx, "waiting for the nodes to renew their certificates and their pods' tokens", func(_ context.Context, nodes []Node) error {
		var late []string
		stalePods = nil
		for _, node := range nodes {
			if node.Renewed.Rotation == rotation {
				stalePods = append(stalePods, node.Renewed.StalePods...)
			} else if counts(node) {
				late = append(late, node.Name)
			}
		}
		if late != nil {
			return errors.New(output.Summarize(late))
		}
		return nil
	})
	return stalePods, err
}
