// Package live reads and changes a running cluster through the Kubernetes API.
package live

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/installer/installer/internal/kubeapply"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/watch"
)

const (
	// fieldManager differs from the applier's, which would take back the fields that its manifests lack.
	fieldManager = "openshift-install-change"

	answerTimeout  = 3 * time.Second
	requestTimeout = 20 * time.Second
	retryPause     = 250 * time.Millisecond
)

// Cluster is reached as its administrator.
type Cluster struct {
	Log       logrus.FieldLogger
	Config    *rest.Config
	Kube      kubernetes.Interface
	Dynamic   dynamic.Interface
	Manifests Applier
	// Scrape reads the metrics of whichever API server a new connection leads to.
	Scrape func(context.Context) ([]byte, error)

	masters atomic.Pointer[[]netip.Addr]
}

// Applier is a *kubeapply.Applier.
type Applier interface {
	Plan(ctx context.Context, manifests []api.Manifest) (kubeapply.Plan, error)
	Apply(ctx context.Context, plan kubeapply.Plan) error
	Seed(ctx context.Context, manifests []api.Manifest) error
	Put(ctx context.Context, manifests []api.Manifest) error
}

// Connect sends no request.
func Connect(log logrus.FieldLogger, kubeconfig []byte) (*Cluster, error) {
	config, err := watch.Config(kubeconfig)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Log: log, Config: config}
	c.Scrape, config.Dial = c.scrape, c.dial
	var kubeErr, dynamicErr error
	c.Kube, kubeErr = kubernetes.NewForConfig(config)
	c.Dynamic, dynamicErr = dynamic.NewForConfig(config)
	c.Manifests, err = kubeapply.New(log, config)
	return c, errors.Join(kubeErr, dynamicErr, err)
}

// Answers sends one request that needs both an API server and etcd. A refusal is an answer too, so that the next request reports it.
func (c *Cluster) Answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	_, err := c.configMaps().Get(ctx, api.BootstrapConfigMap, metav1.GetOptions{})
	return err == nil || apierrors.IsNotFound(err) || apierrors.IsUnauthorized(err)
}

// AnswersWithin gives an API that is starting some time.
func (c *Cluster) AnswersWithin(ctx context.Context, patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !c.Answers(ctx) {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(retryPause):
		}
	}
	return true
}

// Retry calls try until it succeeds or ctx ends, since an API server or an admission webhook may be
// restarting. What takes more than a moment is logged, once for each cause. What is a gerund: "reading the Nodes".
func (c *Cluster) Retry(ctx context.Context, what string, try func(context.Context) error) error {
	var last error
	logged := map[string]bool{}
	for start := time.Now(); ; {
		attempt, cancel := context.WithTimeout(ctx, requestTimeout)
		err := try(attempt)
		cancel()
		if final, ok := errors.AsType[finalError](err); ok {
			return final.error
		}
		if err == nil {
			return nil
		} else if apierrors.IsUnauthorized(err) {
			return unauthorized(err)
		}
		if ctx.Err() == nil || last == nil {
			last = err
		}
		if time.Since(start) > 2*time.Second && ctx.Err() == nil && !logged[err.Error()] {
			logged[err.Error()] = true
			c.Log.Infof("Still %s: %v", what, err)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w while %s: %w", context.Cause(ctx), what, last)
		case <-time.After(min(max(time.Since(start)/20, retryPause), 5*time.Second)):
		}
	}
}

// Final marks an error that ends Retry.
func Final(err error) error { return finalError{err} }

type finalError struct{ error }

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
