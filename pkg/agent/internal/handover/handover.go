// Package handover moves all that the bootstrap machine holds into the cluster.
package handover

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/sirupsen/logrus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/installer/installer/internal/kubeapply"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/api"
)

const etcdHealthy = "every etcd member is healthy"

// Handover reports its progress in the ConfigMap that the installer watches.
type Handover struct {
	Log       logrus.FieldLogger
	Client    kube.Client
	Endpoints probe.Endpoints
	Work      api.BootstrapConfig

	conditions []api.Condition
}

// Run returns when the manifests are in, every etcd member is healthy and every master serves configs.
// frozen gives the member list, or nil while there is none.
func (h *Handover) Run(ctx context.Context, frozen func() members.List) error {
	applier, err := kubeapply.New(h.Log, h.Client.Config)
	if err != nil {
		return err
	}
	manifests, err := applier.NewBatch(h.Work.Manifests)
	if err != nil {
		return err
	}
	var done bool
	err = loop.Until(ctx, h.Log, "Waiting for the API", func(ctx context.Context) error {
		if frozen() == nil {
			return errors.New("not every master has registered")
		}
		// A bootstrap machine that boots again must not undo what has happened in the cluster since.
		old, err := h.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, api.BootstrapConfigMap, metav1.GetOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		if done = err == nil && old.Data[api.BootstrapStatusKey] == api.BootstrapComplete; done {
			return nil
		}
		return h.Client.PublishPools(ctx, h.Work.Pools)
	})
	if err != nil || done {
		return err
	}
	return loop.Until(ctx, h.Log, "Handing over", func(ctx context.Context) error { return h.round(ctx, manifests, frozen()) })
}

func (h *Handover) round(ctx context.Context, manifests *kubeapply.Batch, masters members.List) error {
	status, unapplied := h.apply(ctx, manifests)
	h.conditions = []api.Condition{
		condition("manifests are applied", unapplied),
		condition(etcdHealthy, h.Endpoints.Etcd.Masters(ctx, masters)),
		condition("every master serves configs", h.Endpoints.ConfigServer.Masters(ctx, masters)),
	}
	if err := h.publish(ctx, status); err != nil {
		return err
	}
	for _, c := range h.conditions {
		if !c.Met {
			return fmt.Errorf("waiting until %s: %s", c.Name, c.Detail)
		}
	}
	return nil
}

// apply runs one round of the manifests, and returns the bootstrap status and what holds bootstrap up.
func (h *Handover) apply(ctx context.Context, manifests *kubeapply.Batch) (status string, unapplied []error) {
	status = api.BootstrapProgressing
	failures, err := manifests.Round(ctx)
	if err != nil {
		unapplied = append(unapplied, err)
	}
	if len(failures) == 0 {
		return status, unapplied
	}
	published, err := h.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, api.BootstrapConfigMap, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return status, append(unapplied, err)
	}
	if _, replaced := published.Data[api.BootstrapManifestsKey]; replaced {
		// The installer applies its newer manifests after bootstrap. The inventory tells it which of these never went in.
		return status, unapplied
	}
	var rejected []error
	for _, failure := range failures {
		if unapplied = append(unapplied, failure.Err); failure.Rejected {
			rejected = append(rejected, failure.Err)
		}
	}
	if rejected != nil {
		// The installer ends with these. The others may only be waiting for their turn.
		return api.BootstrapRejected, rejected
	}
	return status, unapplied
}

func condition(name string, failures []error) api.Condition {
	return api.Condition{Name: name, Met: len(failures) == 0, Detail: probe.Summary(failures)}
}

// Signal tells the installer that the bootstrap machine may go.
func (h *Handover) Signal(ctx context.Context) error {
	now := metav1.NewTime(time.Now())
	event := applycore.Event("bootstrap-complete", metav1.NamespaceSystem).
		WithInvolvedObject(applycore.ObjectReference().WithKind("ConfigMap").WithNamespace(metav1.NamespaceSystem).WithName(api.BootstrapConfigMap)).
		WithType("Normal").WithReason("BootstrapComplete").WithMessage("The cluster no longer needs its bootstrap machine").
		WithFirstTimestamp(now).WithLastTimestamp(now)
	return loop.Until(ctx, h.Log, "Signalling bootstrap-complete", func(ctx context.Context) error {
		if _, err := h.Client.CoreV1().Events(metav1.NamespaceSystem).Apply(ctx, event, kube.Owned); err != nil {
			return err
		}
		return h.publish(ctx, api.BootstrapComplete)
	})
}

func (h *Handover) publish(ctx context.Context, status string) error {
	conditions, err := json.Marshal(h.conditions)
	if err != nil {
		return err
	}
	configMap := applycore.ConfigMap(api.BootstrapConfigMap, metav1.NamespaceSystem).
		WithData(map[string]string{api.BootstrapStatusKey: status, api.BootstrapConditionsKey: string(conditions)})
	_, err = h.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Apply(ctx, configMap, kube.Owned)
	return err
}
