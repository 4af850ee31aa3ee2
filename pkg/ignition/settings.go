package ignition

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
)

// kubeletFolder holds parts of a KubeletConfiguration, which win over ours.
const kubeletFolder = api.ConfigDir + "/kubelet.d"

// kubeletSettings adds what the user chose for a pool's kubelets.
func kubeletSettings(b *builder, c Cluster, pool Pool) {
	b.view.FeatureGates = switches(c.Config.Kubernetes.FeatureGates)
	b.view.Taints = slices.Clone(pool.Taints)
	if pool.Name == api.MasterPool {
		b.view.Taints = append(b.view.Taints, installconfig.Taint{Key: c.Config.Kubernetes.MasterTaint(), Effect: "NoSchedule"})
	}
	fields := kubeletFields(b, pool)
	fields["apiVersion"], fields["kind"] = json.RawMessage(`"kubelet.config.k8s.io/v1beta1"`), json.RawMessage(`"KubeletConfiguration"`)
	text, err := json.Marshal(fields)
	b.err = errors.Join(b.err, err)
	b.file(kubeletFolder+"/10-pool.conf", public, text)
}

func kubeletFields(b *builder, pool Pool) map[string]json.RawMessage {
	fields := map[string]json.RawMessage{}
	if pool.Kubelet != nil {
		b.err = errors.Join(b.err, json.Unmarshal(pool.Kubelet, &fields))
	}
	return fields
}

// apiServerSettings adds the user's flags after ours, so that they win where both are allowed.
func apiServerSettings(b *builder, settings installconfig.APIServer) {
	b.configFile("audit.yaml", public)
	flag := func(name, value string) {
		if value != "" {
			b.view.APIFlags = append(b.view.APIFlags, "--"+name+"="+value)
		}
	}
	if oidc := settings.OIDC; oidc != nil {
		b.view.OIDC = true
		flag("oidc-issuer-url", oidc.IssuerURL)
		flag("oidc-client-id", oidc.ClientID)
		flag("oidc-username-claim", oidc.UsernameClaim)
		flag("oidc-groups-claim", oidc.GroupsClaim)
		if oidc.CA != "" {
			b.file(api.PKIDir+"/oidc-ca.crt", public, []byte(oidc.CA))
			flag("oidc-ca-file", api.PKIDir+"/oidc-ca.crt")
		}
	}
	flag("runtime-config", switches(settings.RuntimeConfig))
	for _, name := range slices.Sorted(maps.Keys(settings.ExtraArgs)) {
		b.view.APIFlags = append(b.view.APIFlags, "--"+name+"="+settings.ExtraArgs[name])
	}
}

func switches(on map[string]bool) string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(on)) {
		list = append(list, fmt.Sprintf("%s=%t", name, on[name]))
	}
	return strings.Join(list, ",")
}

// registries adds the pull secret, and sends containerd to the mirrors first.
func registries(b *builder, config *installconfig.Config, site api.Site) {
	if config.PullSecret != "" {
		b.file(api.PullSecretFile, secret, []byte(config.PullSecret))
	}
	for _, registry := range config.PlainRegistries(site) {
		b.file("/etc/containerd/certs.d/"+registry.Name+"/hosts.toml", public, fmt.Appendf(nil, "server = \"http://%s\"\n", registry.Address))
	}
	var hosts []string
	for _, image := range config.ImageDigestSources {
		if host, _, _ := strings.Cut(image.Source, "/"); !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
			b.file("/etc/containerd/certs.d/"+host+"/hosts.toml", public, b.render("node/hosts.toml"))
		}
	}
	if hosts != nil {
		b.units("cluster-mirror.service")
	}
}

func mirrors(config *installconfig.Config) []api.Mirror {
	var all []api.Mirror
	for _, image := range config.ImageDigestSources {
		all = append(all, api.Mirror(image))
	}
	return all
}
