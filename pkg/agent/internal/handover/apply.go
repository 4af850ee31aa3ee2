package handover

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/restmapper"

	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/api"
)

// applier works off a list of manifests, in as many rounds as they need.
type applier struct {
	client  kube.Client
	mapper  *restmapper.DeferredDiscoveryRESTMapper
	pending []object
}

type object struct {
	*unstructured.Unstructured
	source string
}

// failure is a manifest that did not go in.
type failure struct {
	// rejected is set when the fault is in the manifest, so that waiting will not help.
	rejected bool
	err      error
}

// newApplier orders the manifests so that most go in at the first try.
func newApplier(client kube.Client, manifests []api.Manifest) (*applier, error) {
	a := &applier{client: client, mapper: restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(client.Discovery()))}
	for _, manifest := range manifests {
		o := object{&unstructured.Unstructured{}, manifest.Source}
		if err := o.UnmarshalJSON(manifest.Object); err != nil {
			return nil, fmt.Errorf("%s holds no Kubernetes object", manifest.Source)
		}
		a.pending = append(a.pending, o)
	}
	// Other kinds rank zero, and keep the order of their files.
	rank := map[string]int{"CustomResourceDefinition": -2, "Namespace": -1}
	slices.SortStableFunc(a.pending, func(x, y object) int { return cmp.Compare(rank[x.GetKind()], rank[y.GetKind()]) })
	return a, nil
}

// round tries each manifest that is not in yet, and returns what still fails.
func (a *applier) round(ctx context.Context) []failure {
	a.mapper.Reset()
	var failures []failure
	a.pending = slices.DeleteFunc(a.pending, func(o object) bool {
		err := a.apply(ctx, o)
		if err != nil {
			failures = append(failures, failure{
				rejected: isRejection(o, err),
				err:      fmt.Errorf("%s (%s %s): %w", o.source, o.GetKind(), o.GetName(), err),
			})
		}
		return err == nil
	})
	return failures
}

func isRejection(o object, err error) bool {
	// An unknown kind may yet be defined, but only in a group whose name has a dot.
	misspelt := meta.IsNoMatchError(err) && !strings.Contains(o.GroupVersionKind().Group, ".")
	return misspelt || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

func (a *applier) apply(ctx context.Context, o object) error {
	kind := o.GroupVersionKind()
	mapping, err := a.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return err
	}
	all := a.client.Dynamic.Resource(mapping.Resource)
	var resource dynamic.ResourceInterface = all
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		resource = all.Namespace(cmp.Or(o.GetNamespace(), metav1.NamespaceDefault))
	}
	// A manifest exported from another cluster carries that cluster's bookkeeping.
	o.SetResourceVersion("")
	o.SetUID("")
	o.SetManagedFields(nil)

	_, err = resource.Apply(ctx, o.GetName(), o.Unstructured, metav1.ApplyOptions{FieldManager: "openshift-install", Force: true})
	if apierrors.ReasonForError(err) != metav1.StatusReasonUnknown || err == nil {
		return err
	}
	// Apply reports an unknown or mistyped field as a server fault. A dry create tells the two apart.
	_, strict := resource.Create(ctx, o.Unstructured, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict})
	if apierrors.IsBadRequest(strict) || apierrors.IsInvalid(strict) {
		return strict
	}
	return err
}
