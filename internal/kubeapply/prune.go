package kubeapply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const admissionGroup = "admissionregistration.k8s.io"

// removal is an entry that leaves the inventory.
type removal struct {
	entry
	// prune is set if the object is deleted too.
	prune bool
	// live is the object as the plan found it, or nil.
	live *unstructured.Unstructured
}

// remove prunes what the plan names, and only then takes it out of the inventory.
func (a *Applier) remove(ctx context.Context, plan Plan) error {
	if len(plan.removals) == 0 {
		return nil
	}
	return a.retry(ctx, "prune what is no longer in the manifests", func() error {
		served, err := a.discover(ctx)
		if err != nil {
			return err
		}
		// With a kind that the plan did not know yet, two names may turn out to be one object.
		wanted := map[ref]bool{}
		for _, o := range plan.wanted {
			wanted[served.key(o.ref)] = true
		}
		var removed []ref
		var rejected, waiting []error
		for _, r := range plan.removals {
			if wanted[served.key(r.ref)] {
				continue
			}
			switch err := r.delete(ctx, served); {
			case err == nil && r.isToken() && r.Digest != "":
				// The entry stays, so that the token is not restored if its manifest comes back.
			case err == nil:
				removed = append(removed, served.key(r.ref))
			case isRejection(r.ref, err) && !a.pruneBlockers(ctx, plan.removals, err):
				rejected = append(rejected, err)
			default:
				waiting = append(waiting, err)
			}
		}
		err = a.editInventory(ctx, served, func(current inventory) {
			for _, key := range removed {
				delete(current.entries, key)
			}
		})
		if len(rejected) > 0 {
			return fmt.Errorf("%w: %w", ErrRejected, errors.Join(rejected...))
		}
		return errors.Join(summary(waiting), err)
	})
}

// delete prunes the object, if that is planned. The garbage collector deletes what it owns, such as its pods.
func (r removal) delete(ctx context.Context, served kinds) error {
	if !r.prune {
		return nil
	}
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	if r.live != nil {
		options.Preconditions = metav1.NewUIDPreconditions(string(r.live.GetUID()))
	}
	resource, err := served.resource(r.ref, "")
	if err == nil {
		err = resource.Delete(ctx, r.Name, options)
	}
	// A conflict means that another object has the name by now.
	if err == nil || errors.Is(err, errUnknownKind) || apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return fmt.Errorf("pruning %s (%s): %w", served.locate(r.ref), r.Source, err)
}

// pruneBlockers reports whether failure comes from a webhook or a policy that is to be pruned, and prunes
// that ahead of its turn. Otherwise removing a broken webhook's manifest could never take effect.
func (a *Applier) pruneBlockers(ctx context.Context, removals []removal, failure error) bool {
	blocked := false
	for _, r := range removals {
		if r.Group != admissionGroup || !r.prune || r.live == nil || !r.caused(failure) {
			continue
		}
		blocked = true
		served, err := a.discover(ctx)
		if err == nil {
			err = r.delete(ctx, served)
		}
		if err != nil {
			a.log.Debugf("%s holds up the manifests, and is not pruned yet: %v", r.ref, err)
		}
	}
	return blocked
}

// caused reports whether failure names this policy, this binding or one of this configuration's webhooks.
func (r removal) caused(failure error) bool {
	var names []string
	switch r.Kind {
	case "ValidatingAdmissionPolicy":
		names = []string{"ValidatingAdmissionPolicy '" + r.Name + "'"}
	case "ValidatingAdmissionPolicyBinding":
		names = []string{"with binding '" + r.Name + "'"}
	}
	webhooks, _, _ := unstructured.NestedSlice(r.live.Object, "webhooks")
	for _, webhook := range webhooks {
		if fields, ok := webhook.(map[string]any); ok {
			names = append(names, fmt.Sprintf("webhook %q", fields["name"]))
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(failure.Error(), name) })
}
