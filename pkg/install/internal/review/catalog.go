package review

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/installer/installer/internal/manifestfile"
	"github.com/installer/installer/pkg/manifests"
)

const (
	definitionGroup = "apiextensions.k8s.io"
	serviceGroup    = "apiregistration.k8s.io"
)

var (
	// namespacedKinds are the built-in ones. A kind that is missing here only has its namespace unchecked.
	namespacedKinds = strings.Fields(`ConfigMap ControllerRevision CronJob DaemonSet Deployment EndpointSlice Endpoints Event
		HorizontalPodAutoscaler Ingress Job Lease LimitRange NetworkPolicy PersistentVolumeClaim Pod PodDisruptionBudget PodTemplate
		ReplicaSet ReplicationController ResourceClaim ResourceClaimTemplate ResourceQuota Role RoleBinding Secret Service ServiceAccount StatefulSet`)
	workloadKinds = strings.Fields(`CronJob DaemonSet Deployment Job Pod ReplicaSet ReplicationController StatefulSet`)
)

// catalog is what a new cluster has once the manifests are in.
type catalog struct {
	namespaces  map[string]bool
	definitions map[schema.GroupKind]definition
	// aggregated has the groups that an APIService brings, whose kinds only its server knows.
	aggregated map[string]bool
	// hasWorkload is set if the user's own pods will run, since those can add anything.
	hasWorkload bool
}

// definition is the spec of a CustomResourceDefinition. That of an APIService has a group too.
type definition struct {
	Group, Scope string
	Names        struct{ Kind string }
	Versions     []servedVersion
}

type servedVersion struct {
	Name   string
	Served bool
}

func catalogOf(files []manifestfile.File) catalog {
	c := catalog{
		namespaces:  map[string]bool{"": true, "default": true, "kube-node-lease": true, "kube-public": true, "kube-system": true},
		definitions: map[schema.GroupKind]definition{}, aggregated: map[string]bool{},
	}
	ours := manifests.BuiltIn()
	for _, file := range files {
		_, generated := ours[file.Path]
		for _, o := range file.Objects {
			var object struct{ Spec definition }
			switch group := typeOf(o).Group; {
			case group == "" && o.Kind == "Namespace":
				c.namespaces[o.Metadata.Name] = true
			case group == definitionGroup:
				_ = json.Unmarshal(o.Object, &object) // the cluster reports a wrong type
				c.definitions[schema.GroupKind{Group: object.Spec.Group, Kind: object.Spec.Names.Kind}] = object.Spec
			case group == serviceGroup:
				_ = json.Unmarshal(o.Object, &object)
				c.aggregated[object.Spec.Group] = true
			case generated && isSystemPod(o):
			case isBuiltIn(group) && slices.Contains(workloadKinds, o.Kind):
				c.hasWorkload = true
			}
		}
	}
	return c
}

// isSystemPod tells our pods from those that the user has added to our files.
func isSystemPod(o manifestfile.Object) bool {
	return bytes.Contains(o.Object, []byte(`"priorityClassName":"system-`))
}

// isBuiltIn reports whether no definition can add kinds to a group. A definition's group has a dot.
func isBuiltIn(group string) bool {
	return group == definitionGroup || group == serviceGroup || isInClient(group)
}

func isInClient(group string) bool {
	return !strings.Contains(group, ".") || scheme.Scheme.IsGroupRegistered(group)
}

// namespaceOf is empty for a kind that has none, since the cluster then ignores the field.
func (c catalog) namespaceOf(o manifestfile.Object) string {
	kind := typeOf(o).GroupKind()
	if isBuiltIn(kind.Group) && !slices.Contains(namespacedKinds, o.Kind) || c.definitions[kind].Scope == "Cluster" {
		return ""
	}
	return o.Metadata.Namespace
}
