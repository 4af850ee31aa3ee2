package csi

import (
	"context"
	"errors"
	"fmt"
	"slices"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	informers "k8s.io/client-go/informers/storage/v1"
	"k8s.io/client-go/kubernetes"
)

const (
	finalizer = "machine.openshift.io/attacher"
	// A detach reads these, because the Node and the PersistentVolume may be gone by then.
	nodeAnnotation   = "machine.openshift.io/csi-node-id"
	volumeAnnotation = "machine.openshift.io/csi-volume-id"
	// longestMessage is the API's limit for the error in an attachment's status.
	longestMessage = 1024
)

// attacher turns VolumeAttachments into the driver's publish and unpublish calls.
type attacher struct {
	log        logrus.FieldLogger
	client     kubernetes.Interface
	driver     string
	controller spec.ControllerClient
}

func (a attacher) run(ctx context.Context) error {
	// The attacher's own updates are no reason to try again: that would defeat the back-off.
	wanted := func(before, now *storagev1.VolumeAttachment) bool {
		return now.Spec.Attacher == a.driver && (before == nil || before.UID != now.UID || !before.DeletionTimestamp.Equal(now.DeletionTimestamp))
	}
	return follow(ctx, a.log, informers.NewVolumeAttachmentInformer(a.client, 0, nil), wanted, a.sync)
}

func (a attacher) sync(ctx context.Context, name string) error {
	attachments := a.client.StorageV1().VolumeAttachments()
	attachment, err := attachments.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return unlessGone(err)
	}
	calling, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	switch {
	case attachment.DeletionTimestamp == nil && !attachment.Status.Attached:
		attachment.Status.AttachmentMetadata, err = a.attach(calling, attachment)
		attachment.Status.Attached, attachment.Status.AttachError = err == nil, volumeError(err)
	case attachment.DeletionTimestamp != nil && slices.Contains(attachment.Finalizers, finalizer):
		if err = a.detach(calling, attachment); err == nil {
			return nil
		}
		attachment.Status.DetachError = volumeError(err)
	default:
		return nil
	}
	_, recording := attachments.UpdateStatus(ctx, attachment, metav1.UpdateOptions{})
	return errors.Join(err, unlessGone(recording))
}

// attach adds the finalizer first, so that a volume is detached whatever became of the call. It returns what the node needs to find the volume.
func (a attacher) attach(ctx context.Context, attachment *storagev1.VolumeAttachment) (map[string]string, error) {
	volume, err := a.volumeOf(ctx, attachment)
	if err != nil {
		return nil, err
	}
	node, err := a.nodeID(ctx, attachment.Spec.NodeName)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(attachment.Finalizers, finalizer) || attachment.Annotations[nodeAnnotation] != node {
		marked := attachment.DeepCopy()
		marked.Finalizers = append(withoutFinalizer(marked.Finalizers), finalizer)
		metav1.SetMetaDataAnnotation(&marked.ObjectMeta, nodeAnnotation, node)
		metav1.SetMetaDataAnnotation(&marked.ObjectMeta, volumeAnnotation, volume.CSI.VolumeHandle)
		if marked, err = a.client.StorageV1().VolumeAttachments().Update(ctx, marked, metav1.UpdateOptions{}); err != nil {
			return nil, err
		}
		attachment.ObjectMeta = marked.ObjectMeta
	}
	published, err := a.controller.ControllerPublishVolume(ctx, &spec.ControllerPublishVolumeRequest{
		VolumeId: volume.CSI.VolumeHandle, NodeId: node, VolumeCapability: capabilityOf(volume), VolumeContext: volume.CSI.VolumeAttributes,
	})
	return published.GetPublishContext(), err
}

func (a attacher) detach(ctx context.Context, attachment *storagev1.VolumeAttachment) error {
	_, err := a.controller.ControllerUnpublishVolume(ctx, &spec.ControllerUnpublishVolumeRequest{
		VolumeId: attachment.Annotations[volumeAnnotation], NodeId: attachment.Annotations[nodeAnnotation],
	})
	if err != nil {
		return err
	}
	released := attachment.DeepCopy()
	released.Finalizers = withoutFinalizer(released.Finalizers)
	_, err = a.client.StorageV1().VolumeAttachments().Update(ctx, released, metav1.UpdateOptions{})
	return unlessGone(err)
}

func (a attacher) volumeOf(ctx context.Context, attachment *storagev1.VolumeAttachment) (corev1.PersistentVolumeSpec, error) {
	if name := attachment.Spec.Source.PersistentVolumeName; name != nil {
		volume, err := a.client.CoreV1().PersistentVolumes().Get(ctx, *name, metav1.GetOptions{})
		if err != nil {
			return corev1.PersistentVolumeSpec{}, err
		}
		if volume.Spec.CSI != nil {
			return volume.Spec, nil
		}
	}
	return corev1.PersistentVolumeSpec{}, fmt.Errorf("only a PersistentVolume with a csi source can be attached; make one with the driver %s", a.driver)
}

func (a attacher) nodeID(ctx context.Context, name string) (string, error) {
	node, err := a.client.StorageV1().CSINodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(node.Spec.Drivers, func(d storagev1.CSINodeDriver) bool { return d.Name == a.driver })
	if i < 0 {
		return "", fmt.Errorf("%s does not run on %s yet", a.driver, name)
	}
	return node.Spec.Drivers[i].NodeID, nil
}

func capabilityOf(volume corev1.PersistentVolumeSpec) *spec.VolumeCapability {
	capability := &spec.VolumeCapability{
		AccessMode: &spec.VolumeCapability_AccessMode{Mode: spec.VolumeCapability_AccessMode_SINGLE_NODE_WRITER},
		AccessType: &spec.VolumeCapability_Mount{Mount: &spec.VolumeCapability_MountVolume{FsType: volume.CSI.FSType, MountFlags: volume.MountOptions}},
	}
	if slices.Contains(volume.AccessModes, corev1.ReadWriteMany) {
		capability.AccessMode.Mode = spec.VolumeCapability_AccessMode_MULTI_NODE_MULTI_WRITER
	} else if slices.Equal(volume.AccessModes, []corev1.PersistentVolumeAccessMode{corev1.ReadOnlyMany}) {
		capability.AccessMode.Mode = spec.VolumeCapability_AccessMode_MULTI_NODE_READER_ONLY
	}
	if volume.VolumeMode != nil && *volume.VolumeMode == corev1.PersistentVolumeBlock {
		capability.AccessType = &spec.VolumeCapability_Block{Block: &spec.VolumeCapability_BlockVolume{}}
	}
	return capability
}

func withoutFinalizer(all []string) []string {
	return slices.DeleteFunc(all, func(name string) bool { return name == finalizer })
}

func volumeError(err error) *storagev1.VolumeError {
	if err == nil {
		return nil
	}
	message := err.Error()
	return &storagev1.VolumeError{Time: metav1.Now(), Message: message[:min(len(message), longestMessage)]}
}

func unlessGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
