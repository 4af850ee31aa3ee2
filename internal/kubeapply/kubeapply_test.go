package kubeapply

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/installer/installer/pkg/api"
)

// TestApplier in test/e2e runs the applier against a real cluster. These tests need none.

func TestTwentyThousandEntriesFit(t *testing.T) {
	entries := make([]entry, 20000)
	for i := range entries {
		entries[i] = entry{
			ref:    ref{Group: "apps", Kind: "Deployment", Namespace: fmt.Sprint("team-", i/20), Name: "service-" + digest(-i)[:8]},
			Source: fmt.Sprintf("manifests/team-%d.yaml", i/20),
			Digest: digest(i),
		}
	}
	text, err := encodeEntries(entries)
	require.NoError(t, err)
	assert.Less(t, len(text)*3/4, corev1.MaxSecretSize)
	decoded, err := decodeEntries(text)
	require.NoError(t, err)
	assert.Equal(t, entries, decoded)
}

// Running clusters hold these digests: with other ones, every manifest would be applied again, and every Job run again.
func TestDigestsAreStable(t *testing.T) {
	objects, err := parse([]api.Manifest{
		{Object: []byte(`{"apiVersion":"batch/v1","kind":"Job","metadata":{"name":"a"},"spec":{"template":{}}}`)},
		{Object: []byte(`{"spec": {"template": {}}, "kind": "Job", "apiVersion": "batch/v1", "metadata": {"name": "a", "uid": "1", "resourceVersion": "2"}}`)},
	})
	require.NoError(t, err)
	for _, o := range objects {
		assert.Equal(t, "8e7a477f93e6a6c47c61b677", o.Digest)
		assert.Equal(t, "44136fa355b3678a1146ad16", o.JobTemplate)
	}
}

func TestIsRejection(t *testing.T) {
	forbidden := func(text string) error {
		return apierrors.NewForbidden(schema.GroupResource{Resource: "pods"}, "a", errors.New(text))
	}
	for _, c := range []struct {
		group string
		err   error
		want  bool
	}{
		{"apps", errUnknownKind, true},
		{"networking.k8s.io", errUnknownKind, true},
		{"gateway.networking.k8s.io", errUnknownKind, false},
		{"metrics.k8s.io", errGroupDown, false},
		{"", forbidden(`ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no`), true},
		{"", forbidden(`violates PodSecurity "baseline:latest": privileged`), true},
		{"", forbidden(`error looking up service account a/default: serviceaccount "default" not found`), false},
		{"", forbidden(`unable to create new content in namespace a because it is being terminated`), false},
		{"", apierrors.NewInternalError(errors.New(`failed calling webhook "a": connection refused`)), false},
		{"", apierrors.NewTimeoutError("etcdserver: request timed out", 0), false},
	} {
		assert.Equal(t, c.want, isRejection(ref{Group: c.group}, c.err), "%s: %v", c.group, c.err)
	}
}

func TestStorageClassesGoInBeforeClaims(t *testing.T) {
	objects, err := parse([]api.Manifest{
		{Object: []byte(`{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}}`)},
		{Object: []byte(`{"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "disks"}}`)},
	})
	require.NoError(t, err)
	assert.Equal(t, "StorageClass", objects[0].Kind)
}
