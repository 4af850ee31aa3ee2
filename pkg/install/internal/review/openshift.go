package review

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// counterparts says how to get here what a kind of OpenShift does there.
var counterparts = map[string]string{
	"APIServer":                "set kubernetes.apiServer in the install-config",
	"Authentication":           "set kubernetes.apiServer.oidc in the install-config",
	"OAuth":                    "set kubernetes.apiServer.oidc in the install-config",
	"FeatureGate":              "set kubernetes.featureGates in the install-config",
	"Image":                    "set imageDigestSources and additionalTrustBundle in the install-config",
	"ImageContentSourcePolicy": "set imageDigestSources in the install-config",
	"ImageDigestMirrorSet":     "set imageDigestSources in the install-config",
	"ImageTagMirrorSet":        "set imageDigestSources in the install-config",
	"Network":                  "set networking.mtu or networking.networkType in the install-config",
	"Proxy":                    "set proxy in the install-config",
	"DNS":                      "edit manifests/coredns.yaml",
	"IngressController":        "list ingress under addons in the install-config",
	"Route":                    "write an Ingress, and list ingress under addons in the install-config",
	"DeploymentConfig":         "write a Deployment",
	"Project":                  "write a Namespace",
	"ProjectRequest":           "write a Namespace",
	"Node":                     "set a pool's kubelet in the install-config",
	"PerformanceProfile":       "set a pool's kubelet and snippets in the install-config",
	"Tuned":                    "write a file in /etc/sysctl.d with a snippet",

	"SecurityContextConstraints": "give the Namespace the labels of Pod Security Admission",
}

func insteadOfKind(kind schema.GroupKind) string {
	instead, has := counterparts[kind.Kind]
	switch ofOpenShift := strings.HasSuffix(kind.Group, ".openshift.io"); {
	case has && (ofOpenShift || kind.Group == ""):
		return "it belongs to OpenShift: " + instead
	case ofOpenShift:
		return "it belongs to OpenShift, whose operators do not run here: remove it"
	case kind.Group == "operators.coreos.com":
		return "it belongs to OpenShift's Operator Lifecycle Manager, which does not run here: add the operator's own manifests"
	case kind.Group == "":
		return "check its spelling and its apiVersion"
	}
	return "add its CustomResourceDefinition, or apply it after the install"
}
