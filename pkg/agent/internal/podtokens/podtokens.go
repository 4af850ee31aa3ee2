// Package podtokens finds the pods whose service-account tokens were signed with a given key.
package podtokens

import (
	"io/fs"
	"os"
	"path"

	corev1 "k8s.io/api/core/v1"

	"github.com/installer/installer/internal/satoken"
)

// Dir is where kubelet keeps the pods' volumes.
func Dir() fs.FS { return os.DirFS("/var/lib/kubelet/pods") }

// SignedWith names those of the pods that have such a token in dir. It leaves out the pods that are ending, which get no new one.
func SignedWith(dir fs.FS, pods []corev1.Pod, keyID string) (names []string) {
	for _, pod := range pods {
		ending := pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		if !ending && hasToken(dir, pod, keyID) {
			names = append(names, pod.Namespace+"/"+pod.Name)
		}
	}
	return names
}

func hasToken(dir fs.FS, pod corev1.Pod, keyID string) bool {
	for _, volume := range pod.Spec.Volumes {
		if volume.Projected == nil {
			continue
		}
		for _, source := range volume.Projected.Sources {
			if source.ServiceAccountToken == nil {
				continue
			}
			// A volume that is not mounted yet gets a new token.
			token, err := fs.ReadFile(dir, path.Join(string(pod.UID), "volumes/kubernetes.io~projected", volume.Name, source.ServiceAccountToken.Path))
			if err == nil && satoken.KeyID(token) == keyID {
				return true
			}
		}
	}
	return false
}
