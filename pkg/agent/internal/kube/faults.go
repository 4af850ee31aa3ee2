package kube

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/installer/installer/pkg/api"
)

// faultEvent is the one Event that says why a machine cannot join. With one name, no machine can fill etcd with them.
const faultEvent = "machine-cannot-join"

// RecordFault keeps what a machine has reported last.
func (c Client) RecordFault(ctx context.Context, text string) error {
	event := &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: faultEvent},
		InvolvedObject: corev1.ObjectReference{Kind: "Namespace", APIVersion: "v1", Name: metav1.NamespaceSystem, Namespace: metav1.NamespaceSystem},
		Type:           corev1.EventTypeWarning, Reason: "CannotJoin", Message: text, LastTimestamp: metav1.Now(),
	}
	events := c.CoreV1().Events(metav1.NamespaceSystem)
	_, err := events.Update(ctx, event, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		_, err = events.Create(ctx, event, metav1.CreateOptions{})
	}
	return err
}

// Fault is empty unless a machine still reports one.
func (c Client) Fault(ctx context.Context) string {
	event, err := c.CoreV1().Events(metav1.NamespaceSystem).Get(ctx, faultEvent, metav1.GetOptions{})
	if err != nil || time.Since(event.LastTimestamp.Time) > api.FaultLifetime {
		return ""
	}
	return event.Message
}
