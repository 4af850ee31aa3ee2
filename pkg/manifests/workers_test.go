package manifests

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/installer/installer/internal/addon"
	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
)

// masterLabel is one that no kubelet can give its Node.
const masterLabel = "node-role.kubernetes.io/master"

// harmless has the verbs that a worker may have on each resource. None gives a Secret or a credential, or runs a pod.
var harmless = map[string][]string{
	"endpointslices":  {"list", "watch"},
	"events":          {"create", "patch"},
	"namespaces":      {"list", "watch"},
	"networkpolicies": {"list", "watch"},
	"nodes":           {"get", "list", "watch"},
	"pods":            {"list", "watch"},
	"servicecidrs":    {"list", "watch"},
}

// object has the fields that say where pods run and what they may do.
type object struct {
	Kind     string
	Metadata metav1.ObjectMeta
	Rules    []rbacv1.PolicyRule
	RoleRef  rbacv1.RoleRef
	Subjects []rbacv1.Subject
	Spec     json.RawMessage
}

// podSpec is nil for an object that makes no pod.
func (o object) podSpec(t *testing.T) *corev1.PodSpec {
	if !strings.Contains(string(o.Spec), `"containers":`) {
		return nil
	}
	var spec struct{ Template corev1.PodTemplateSpec }
	require.NoError(t, json.Unmarshal(o.Spec, &spec))
	require.NotEmpty(t, spec.Template.Spec.Containers, "this test cannot find the pods of a %s", o.Kind)
	return &spec.Template.Spec
}

// renderAll renders the templates with every add-on, each after an edit.
func renderAll(t *testing.T, edit *strings.Replacer) (objects []object) {
	config, _, err := installconfig.Parse([]byte("{apiVersion: v1, baseDomain: cluster.test, metadata: {name: demo}, platform: {aws: {region: us-east-1}}}"))
	require.NoError(t, err)
	config.Addons = addon.Names(func(addon.Addon) bool { return true })
	values := Values{Config: config, Site: api.Site{MachineNetwork: []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}}}
	minor, err := lock.Embedded().Minor(lock.Embedded().Default)
	require.NoError(t, err)
	for _, pin := range lock.Embedded().Pins(minor) {
		values.Release.Components = append(values.Release.Components, pin.Component())
	}
	templates := Templates()
	for i, template := range templates {
		// The add-on that another replaces on AWS is rendered too.
		text := strings.Replace(string(template.Data), `.Has "storage"`, "true", 1)
		templates[i].Data = []byte(edit.Replace(text))
	}
	files, err := Render(templates, values)
	require.NoError(t, err)
	require.Len(t, files, len(templates), "an add-on is off")
	for _, file := range files {
		manifests, err := Parse(file)
		require.NoError(t, err)
		for _, manifest := range manifests {
			var o object
			require.NoError(t, json.Unmarshal(manifest.Object, &o))
			objects = append(objects, o)
		}
	}
	return objects
}

// gainsOfAWorker lists what a worker or its token gets beyond the harmless. A node has the Secrets and the service
// account of every pod on it, and chooses its own taints and most of its labels.
func gainsOfAWorker(t *testing.T, objects []object) (gains []string) {
	names := []string{"system:nodes", "cluster-agent:joiners", "system:authenticated", "system:unauthenticated", "system:anonymous", "system:serviceaccounts"}
	for _, o := range objects {
		pod := o.podSpec(t)
		if pod == nil {
			continue
		}
		if _, onMasters := pod.NodeSelector[masterLabel]; onMasters {
			continue
		}
		if pod.ServiceAccountName == "" {
			pod.ServiceAccountName = "default"
		}
		names = append(names, "system:serviceaccounts:"+o.Metadata.Namespace, "system:serviceaccount:"+o.Metadata.Namespace+":"+pod.ServiceAccountName)
		// Every field by which a pod names a Secret has the word in its own name.
		if strings.Contains(strings.ToLower(string(o.Spec)), "secret") {
			gains = append(gains, "the Secrets of "+o.Metadata.Name)
		}
	}
	isWorker := func(s rbacv1.Subject) bool {
		if s.Kind == rbacv1.ServiceAccountKind {
			s.Name = "system:serviceaccount:" + s.Namespace + ":" + s.Name
		}
		return slices.Contains(names, s.Name) || strings.HasPrefix(s.Name, "system:node:") || strings.HasPrefix(s.Name, "cluster-agent:joiner:")
	}
	for _, binding := range objects {
		// The approver decides what comes of a certificate request.
		if !slices.ContainsFunc(binding.Subjects, isWorker) || binding.RoleRef.Name == "system:node-bootstrapper" {
			continue
		}
		i := slices.IndexFunc(objects, func(o object) bool {
			return o.Kind == binding.RoleRef.Kind && o.Metadata.Name == binding.RoleRef.Name && (o.Kind == "ClusterRole" || o.Metadata.Namespace == binding.Metadata.Namespace)
		})
		if i < 0 || objects[i].Rules == nil {
			gains = append(gains, "the role "+binding.RoleRef.Name)
			continue
		}
		for _, rule := range objects[i].Rules {
			for _, resource := range slices.Concat(rule.Resources, rule.NonResourceURLs) {
				for _, verb := range rule.Verbs {
					if !slices.Contains(harmless[resource], verb) {
						gains = append(gains, fmt.Sprint(verb, " ", resource))
					}
				}
			}
		}
	}
	return gains
}

func TestAWorkerIsNoWayToASecretOrToMoreRights(t *testing.T) {
	assert.Empty(t, gainsOfAWorker(t, renderAll(t, strings.NewReplacer())))

	for _, mistake := range []struct{ old, new, gain string }{
		{"nodeSelector: {" + masterLabel, "nodeSelector: {machine.openshift.io/pool", "list secrets"},
		{"nodeSelector: {" + masterLabel, "nodeSelector: {machine.openshift.io/pool", "the Secrets of metrics-server"},
		{"serviceAccountName: traefik", "serviceAccountName: router", "list secrets"},
		{"system:bootstrappers:kubeadmin", "system:authenticated", "the role cluster-admin"},
		{"resources: [servicecidrs]", "resources: ['*']", "list *"},
	} {
		assert.Contains(t, gainsOfAWorker(t, renderAll(t, strings.NewReplacer(mistake.old, mistake.new))), mistake.gain, "with %s", mistake.new)
	}
}
