package csi

import (
	"context"
	"errors"
	"testing"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
)

// failingDriver loses its answer to every publish, and fails the first unpublish.
type failingDriver struct {
	spec.ControllerClient
	unpublished []string
}

func (*failingDriver) ControllerPublishVolume(context.Context, *spec.ControllerPublishVolumeRequest, ...grpc.CallOption) (*spec.ControllerPublishVolumeResponse, error) {
	return nil, context.DeadlineExceeded
}

func (d *failingDriver) ControllerUnpublishVolume(_ context.Context, r *spec.ControllerUnpublishVolumeRequest, _ ...grpc.CallOption) (*spec.ControllerUnpublishVolumeResponse, error) {
	if d.unpublished = append(d.unpublished, r.GetVolumeId()+" from "+r.GetNodeId()); len(d.unpublished) == 1 {
		return nil, errors.New("throttled")
	}
	return &spec.ControllerUnpublishVolumeResponse{}, nil
}

func TestAFailedAttachIsDetachedAfterItsNodeAndVolumeHaveGone(t *testing.T) {
	ctx, named := t.Context(), metav1.ObjectMeta{Name: "a"}
	client := fake.NewClientset(
		&storagev1.CSINode{ObjectMeta: named, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{Name: "other", NodeID: "x"}, {Name: "disks", NodeID: "i-1"}}}},
		&corev1.PersistentVolume{ObjectMeta: named, Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "disks", VolumeHandle: "vol-1"}},
		}},
		&storagev1.VolumeAttachment{ObjectMeta: named, Spec: storagev1.VolumeAttachmentSpec{
			Attacher: "disks", NodeName: "a", Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new("a")},
		}},
	)
	current := func() *storagev1.VolumeAttachment {
		attachment, err := client.StorageV1().VolumeAttachments().Get(ctx, "a", metav1.GetOptions{})
		require.NoError(t, err)
		return attachment
	}
	driver := &failingDriver{}
	a := attacher{client: client, driver: "disks", controller: driver}

	require.ErrorIs(t, a.sync(ctx, "a"), context.DeadlineExceeded)
	attachment := current()
	assert.False(t, attachment.Status.Attached)
	assert.Contains(t, attachment.Status.AttachError.Message, "deadline")

	attachment.DeletionTimestamp = new(metav1.Now())
	_, err := client.StorageV1().VolumeAttachments().Update(ctx, attachment, metav1.UpdateOptions{})
	require.NoError(t, err)
	require.NoError(t, client.StorageV1().CSINodes().Delete(ctx, "a", metav1.DeleteOptions{}))
	require.NoError(t, client.CoreV1().PersistentVolumes().Delete(ctx, "a", metav1.DeleteOptions{}))
	require.ErrorContains(t, a.sync(ctx, "a"), "throttled")
	assert.Equal(t, []string{finalizer}, current().Finalizers)
	assert.Equal(t, "throttled", current().Status.DetachError.Message)

	require.NoError(t, a.sync(ctx, "a"))
	assert.Empty(t, current().Finalizers)
	assert.Equal(t, []string{"vol-1 from i-1", "vol-1 from i-1"}, driver.unpublished)
}
