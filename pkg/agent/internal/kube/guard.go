package kube

import (
	"net/http"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Guard lets a request through if its bearer token may get the same path from the API.
func (c Client) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status := c.admit(r); status != http.StatusOK {
			http.Error(w, http.StatusText(status), status)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (c Client) admit(r *http.Request) int {
	token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !ok {
		return http.StatusUnauthorized
	}
	who, err := c.AuthenticationV1().TokenReviews().Create(r.Context(),
		&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil {
		return http.StatusServiceUnavailable
	} else if !who.Status.Authenticated {
		return http.StatusUnauthorized
	}
	may, err := c.AuthorizationV1().SubjectAccessReviews().Create(r.Context(), &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{
			User: who.Status.User.Username, Groups: who.Status.User.Groups,
			NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: "get", Path: r.URL.Path},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return http.StatusServiceUnavailable
	} else if !may.Status.Allowed {
		return http.StatusForbidden
	}
	return http.StatusOK
}
