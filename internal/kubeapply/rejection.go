package kubeapply

import (
	"context"
	"errors"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
)

// denial matches the verdicts of admission, which have no status code of their own,
// and the client's refusal of a name that cannot be part of a URL.
var denial = regexp.MustCompile(`admission webhook ".*" denied the request|ValidatingAdmissionPolicy '.*' .*denied request|` +
	`violates PodSecurity|exceeded quota|failed quota|usage per (Container|Pod|PersistentVolumeClaim) is|request is too large|message larger than max|^invalid (resource name|namespace) "`)

// isRejection tells a fault in the manifest from one that may pass.
func isRejection(r ref, err error) bool {
	if errors.Is(err, errUnknownKind) {
		return isBuiltIn(r.Group) // any other kind may yet be defined
	}
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err) || denial.MatchString(err.Error())
}

// isBuiltIn reports whether no definition can add kinds to a group. A definition's group has a dot.
func isBuiltIn(group string) bool {
	return !strings.Contains(group, ".") || group == definitionKind.Group || scheme.Scheme.IsGroupRegistered(group)
}

// explainSchemaError turns the server fault with which Apply reports an unknown or mistyped field into a rejection.
func explainSchemaError(ctx context.Context, resource dynamic.ResourceInterface, o object, err error) error {
	if !strings.Contains(err.Error(), "failed to create typed patch object") {
		return err
	}
	// A dry create says it more plainly, and without the field's value.
	_, strict := resource.Create(ctx, o.content, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict})
	switch {
	case apierrors.IsBadRequest(strict) || apierrors.IsInvalid(strict):
		return strict
	case o.groupKind() == secretKind:
		return apierrors.NewBadRequest("a field is unknown or has the wrong type")
	}
	return apierrors.NewBadRequest(err.Error())
}
