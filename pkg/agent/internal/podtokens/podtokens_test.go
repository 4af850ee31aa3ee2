package podtokens

import (
	"encoding/base64"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestOnlyPodsThatCanGetANewTokenAreNamed(t *testing.T) {
	dir := fstest.MapFS{}
	pod := func(name, keyID string) corev1.Pod {
		if keyID != "" {
			header := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"ES256","kid":"` + keyID + `"}`))
			dir[name+"/volumes/kubernetes.io~projected/access/sub/token"] = &fstest.MapFile{Data: []byte(header + ".claims.signature")}
		}
		sources := []corev1.VolumeProjection{{}, {ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "sub/token"}}}
		return corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "apps", Name: name, UID: types.UID(name)},
			Spec:       corev1.PodSpec{Volumes: []corev1.Volume{{Name: "other"}, {Name: "access", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: sources}}}}},
		}
	}
	deleted, done := pod("deleted", "old"), pod("done", "old")
	deleted.DeletionTimestamp, done.Status.Phase = new(metav1.Now()), corev1.PodSucceeded
	assert.Equal(t, []string{"apps/stale"}, SignedWith(dir, []corev1.Pod{pod("stale", "old"), pod("fresh", "new"), pod("starting", ""), deleted, done}, "old"))
}
