// Package kubeapply puts manifests into a cluster, at bootstrap and later. It applies
// server-side, and keeps an inventory in the cluster, so that it can restore what was
// deleted there and prune what was removed from the manifests.
package kubeapply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sirupsen/logrus"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

const (
	fieldManager = "openshift-install"
	// requestTimeout outlasts the slowest admission webhook.
	requestTimeout = 40 * time.Second
)

// ErrRejected marks the error of a manifest that the cluster refuses for what it says, so that waiting will not help.
var ErrRejected = errors.New("the cluster rejects a manifest")

// Applier applies manifests to one cluster.
type Applier struct {
	log       logrus.FieldLogger
	client    dynamic.Interface
	discovery discovery.DiscoveryInterface
}

// New returns an applier. It does not connect yet.
func New(log logrus.FieldLogger, config *rest.Config) (*Applier, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter = -1, nil // the server's own fairness rules apply
	config.Timeout = cmp.Or(config.Timeout, requestTimeout)
	config.WarningHandler, config.WarningHandlerWithContext = warnings{log}, nil
	connection, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	a := &Applier{log: log}
	if a.client, err = dynamic.NewForConfigAndClient(config, connection); err != nil {
		return nil, err
	}
	if a.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(config, connection); err != nil {
		return nil, err
	}
	return a, nil
}

// warnings keeps the API's warnings in our log's format.
type warnings struct{ log logrus.FieldLogger }

func (w warnings) HandleWarningHeader(_ int, _, text string) { w.log.Debugf("The API warns: %s", text) }

// retry calls try until it succeeds, fails for good, or ctx ends. It says what it waits for once that takes a while.
func (a *Applier) retry(ctx context.Context, what string, try func() error) error {
	var last error
	var logged string
	var loggedAt time.Time
	for start := time.Now(); ; {
		err := try()
		if err == nil || errors.Is(err, ErrRejected) || errors.Is(err, errDamagedInventory) {
			return err
		}
		if ctx.Err() == nil || last == nil {
			last = err
		}
		if ctx.Err() == nil && err.Error() != logged && time.Since(start) > time.Second && time.Since(loggedAt) > 5*time.Second {
			logged, loggedAt = err.Error(), time.Now()
			a.log.Infof("Waiting to %s: %s", what, logged)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w while waiting to %s: %w", context.Cause(ctx), what, last)
		case <-time.After(min(max(time.Since(start)/20, 100*time.Millisecond), 2*time.Second)):
		}
	}
}
