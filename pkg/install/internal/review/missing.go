package review

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/installer/installer/internal/manifestfile"
)

// Missing finds the kinds and the namespaces that a new cluster would wait for. It names each once for a file.
// hasUnits is set if the user has programs run on the masters, which can add anything, as pods can.
func Missing(files []manifestfile.File, hasUnits bool) (findings []Finding) {
	known := catalogOf(files)
	known.hasWorkload = known.hasWorkload || hasUnits
	for _, file := range files {
		said := map[string]bool{}
		for _, o := range file.Objects {
			problem, remedy := known.lacks(o)
			// A later minor may have kinds that this client lacks.
			if kind := typeOf(o); problem == "" && isInClient(kind.Group) && !known.aggregated[kind.Group] && !scheme.Scheme.Recognizes(kind) {
				findings = append(findings, findingAt(o, false, "the kind %s of %s is not known to the installer; unless it is new, the cluster will reject it", o.Kind, o.APIVersion))
			}
			if problem == "" || said[problem] {
				continue
			}
			said[problem] = true
			if known.hasWorkload {
				problem += ", so the install waits until one of your pods or units does"
			}
			findings = append(findings, findingAt(o, !known.hasWorkload, "%s; %s", problem, remedy))
		}
	}
	return findings
}

func (c catalog) lacks(o manifestfile.Object) (problem, remedy string) {
	kind := typeOf(o)
	defined, isDefined := c.definitions[kind.GroupKind()]
	switch namespace := c.namespaceOf(o); {
	case isDefined && !slices.Contains(defined.Versions, servedVersion{kind.Version, true}):
		return fmt.Sprintf("no manifest defines version %s of the kind %s", kind.Version, kind.GroupKind()), "use one that its CustomResourceDefinition serves"
	case !isDefined && !isBuiltIn(kind.Group) && !c.aggregated[kind.Group], o.APIVersion == "v1" && !scheme.Scheme.Recognizes(kind):
		return fmt.Sprintf("no manifest defines the kind %s of %s", o.Kind, o.APIVersion), insteadOfKind(kind.GroupKind())
	case !c.namespaces[namespace] && !c.aggregated[kind.Group]:
		remedy = "add a Namespace, or correct the name"
		if namespace == "openshift" || strings.HasPrefix(namespace, "openshift-") {
			remedy = "OpenShift's operators, which would read this object, do not run here: remove it, or add a Namespace"
		}
		return fmt.Sprintf("no manifest creates the namespace %q", namespace), remedy
	}
	return "", ""
}
