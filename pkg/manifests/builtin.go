package manifests

import "strings"

// Purpose is what a built-in manifest means to an install.
type Purpose struct {
	// Needed is set where the install cannot complete without the file's objects.
	Needed bool
	// Record is set where the file only describes what the install-config decides.
	Record bool
	// Identity is set where the file belongs to one cluster alone.
	Identity bool
}

var purposes = map[string]Purpose{
	"manifests/config-crds.yaml":                     {Needed: true},
	"manifests/cluster-agent-rbac.yaml":              {Needed: true},
	"manifests/coredns.yaml":                         {Needed: true},
	"manifests/cluster-config.yaml":                  {Record: true},
	"manifests/cluster-ssh-keys.yaml":                {Record: true},
	"manifests/cluster-dns-02-config.yml":            {Record: true},
	"manifests/cluster-ingress-02-config.yml":        {Record: true},
	"manifests/cluster-network-02-config.yml":        {Record: true},
	"manifests/cluster-infrastructure-02-config.yml": {Record: true, Identity: true},
	"manifests/cvo-overrides.yaml":                   {Identity: true},
	"openshift/99_kubeadmin-password-secret.yaml":    {Identity: true},
}

// BuiltIn returns the paths that the built-in templates render to, each with its purpose.
func BuiltIn() map[string]Purpose {
	all := map[string]Purpose{}
	for _, template := range Templates() {
		path := renderedPath(template.Path)
		if all[path] = purposes[path]; strings.HasPrefix(template.Path, addonPrefix) {
			all[path] = Purpose{Needed: true}
		}
	}
	return all
}
