package live

import (
	"cmp"
	"context"
	"errors"
	"time"
)

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Leader returns the identity of the process that leads a component, such as "kube-scheduler". It begins with its host's name and "_".
func (c *Cluster) Leader(ctx context.Context, component string) (identity string, err error) {
	err = c.Retry(ctx, "reading the leader of "+component, func(ctx context.Context) error {
		lease, err := c.Kube.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, component, metav1.GetOptions{})
		if err == nil && lease.Spec.HolderIdentity != nil {
			identity = *lease.Spec.HolderIdentity
		}
		return ignoreNotFound(err)
	})
	return identity, err
}

// ReplaceLeader frees the lease of a process that has ended, which would last another 15 seconds, and returns when a new leader is at work.
func (c *Cluster) ReplaceLeader(ctx context.Context, component, ended string) error {
	leases := c.Kube.CoordinationV1().Leases(metav1.NamespaceSystem)
	return c.Retry(ctx, "waiting for a leader of "+component, func(ctx context.Context) error {
		lease, err := leases.Get(ctx, component, metav1.GetOptions{})
		if err != nil {
			return err
		}
		spec := &lease.Spec
		if spec.HolderIdentity != nil && *spec.HolderIdentity == ended {
			spec.HolderIdentity = nil
			_, err = leases.Update(ctx, lease, metav1.UpdateOptions{})
		}
		// By its second renewal, a leader has filled its caches.
		if spec.HolderIdentity == nil || spec.RenewTime == nil || spec.AcquireTime == nil || spec.RenewTime.Sub(spec.AcquireTime.Time) < time.Second {
			return cmp.Or(err, errors.New("the last one has just ended"))
		}
		return nil
	})
}
