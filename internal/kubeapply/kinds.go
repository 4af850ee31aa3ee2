package kubeapply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
)

var (
	errUnknownKind = errors.New("no matches for kind")
	errGroupDown   = errors.New("the server of its API group does not answer")
)

// kinds is what the cluster serves at one moment.
type kinds struct {
	client dynamic.Interface
	served map[schema.GroupKind][]servedKind
	// down holds the groups whose aggregated API server does not answer.
	down map[string]bool
}

// servedKind is one version of a kind.
type servedKind struct {
	resource   schema.GroupVersionResource
	namespaced bool
}

func (a *Applier) discover(ctx context.Context) (kinds, error) {
	// The discovery client takes no context.
	var lists []*metav1.APIResourceList
	done := make(chan error, 1)
	go func() {
		var err error
		_, lists, err = a.discovery.ServerGroupsAndResources()
		done <- err
	}()
	k := kinds{client: a.client, served: map[schema.GroupKind][]servedKind{}, down: map[string]bool{}}
	select {
	case <-ctx.Done():
		return kinds{}, context.Cause(ctx)
	case err := <-done:
		failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
		if err != nil && !partial {
			return kinds{}, err
		}
		for version := range failed {
			k.down[version.Group] = true
		}
	}
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return kinds{}, err
		}
		for _, resource := range list.APIResources {
			if kind := version.WithKind(resource.Kind).GroupKind(); !strings.Contains(resource.Name, "/") {
				k.served[kind] = append(k.served[kind], servedKind{version.WithResource(resource.Name), resource.Namespaced})
			}
		}
	}
	if len(k.served[secretKind]) == 0 {
		return kinds{}, errors.New("the API server does not list its kinds yet")
	}
	return k, nil
}

// locate gives r the namespace that the cluster would give it, if its kind is known.
func (k kinds) locate(r ref) ref {
	switch versions := k.served[r.groupKind()]; {
	case len(versions) == 0:
	case versions[0].namespaced:
		r.Namespace = cmp.Or(r.Namespace, metav1.NamespaceDefault)
	default:
		r.Namespace = ""
	}
	return r
}

// key is the same for every way to name one object.
func (k kinds) key(r ref) ref {
	if r = k.locate(r); r.Namespace == metav1.NamespaceDefault {
		r.Namespace = ""
	}
	return r
}

// resource returns the client for r at an API version, or at any if version is empty.
func (k kinds) resource(r ref, version string) (dynamic.ResourceInterface, error) {
	versions := k.served[r.groupKind()]
	switch i := slices.IndexFunc(versions, func(s servedKind) bool { return version == "" || s.resource.Version == version }); {
	case i >= 0:
		return k.client.Resource(versions[i].resource).Namespace(k.locate(r).Namespace), nil
	case k.down[r.Group]:
		return nil, errGroupDown
	}
	return nil, fmt.Errorf("%w %q in version %q", errUnknownKind, r.Kind, schema.GroupVersion{Group: r.Group, Version: version})
}
