package csi

import (
	"context"
	"fmt"
	"strings"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	informers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/installer/installer/internal/addon"
)

// recordPolicies copies each PersistentVolume's reclaim policy to its volume, where destroy reads it without the cluster.
// Every new leader records them all again, since a restore may have changed them.
func recordPolicies(ctx context.Context, log logrus.FieldLogger, client kubernetes.Interface, driver addon.CSI, controller spec.ControllerClient) error {
	wanted := func(before, now *corev1.PersistentVolume) bool {
		return now.Spec.CSI != nil && now.Spec.CSI.Driver == driver.Driver &&
			(before == nil || before.UID != now.UID || before.Spec.PersistentVolumeReclaimPolicy != now.Spec.PersistentVolumeReclaimPolicy)
	}
	return follow(ctx, log, informers.NewPersistentVolumeInformer(client, 0, nil), wanted, func(ctx context.Context, name string) error {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		volume, err := client.CoreV1().PersistentVolumes().Get(ctx, name, metav1.GetOptions{})
		if err != nil || !wanted(nil, volume) {
			return unlessGone(err)
		}
		request := &spec.ControllerModifyVolumeRequest{VolumeId: volume.Spec.CSI.VolumeHandle, MutableParameters: map[string]string{}}
		for key, value := range driver.ReclaimParameters {
			request.MutableParameters[key] = strings.ReplaceAll(value, "{policy}", string(volume.Spec.PersistentVolumeReclaimPolicy))
		}
		if _, err := controller.ControllerModifyVolume(ctx, request); err != nil {
			return fmt.Errorf("recording its reclaim policy: %w", err)
		}
		return nil
	})
}
