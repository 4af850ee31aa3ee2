package live

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"
	typedcore "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
)

func (c *Cluster) configMaps() typedcore.ConfigMapInterface {
	return c.Kube.CoreV1().ConfigMaps(metav1.NamespaceSystem)
}

// configMapData is empty for a ConfigMap that does not exist.
func (c *Cluster) configMapData(ctx context.Context, name string) (data map[string]string, err error) {
	err = c.Retry(ctx, "reading the ConfigMap "+name, func(ctx context.Context) error {
		found, err := c.configMaps().Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			data = found.Data
		}
		return ignoreNotFound(err)
	})
	return data, err
}

// Bootstrapped reports whether the cluster can do without its bootstrap machine.
func (c *Cluster) Bootstrapped(ctx context.Context) (bool, error) {
	data, err := c.configMapData(ctx, api.BootstrapConfigMap)
	return data[api.BootstrapStatusKey] == api.BootstrapComplete, err
}

// SkipBootstrapManifests lets the bootstrap machine finish without the manifests that it cannot apply.
func (c *Cluster) SkipBootstrapManifests(ctx context.Context) error {
	mark := applycore.ConfigMap(api.BootstrapConfigMap, metav1.NamespaceSystem).WithData(map[string]string{api.BootstrapManifestsKey: "true"})
	_, err := c.configMaps().Apply(ctx, mark, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	return err
}

// InstallConfig returns the cluster's own record of its config, which has no secrets. It is nil if there is no such record.
func (c *Cluster) InstallConfig(ctx context.Context) (*installconfig.Config, error) {
	data, err := c.configMapData(ctx, "cluster-config-v1")
	var config *installconfig.Config
	if yaml.Unmarshal([]byte(data["install-config"]), &config) != nil {
		config = nil // the user may have put anything there
	}
	return config, err
}

// Expiries returns, for each master, the first of its certificates to end.
func (c *Cluster) Expiries(ctx context.Context) ([]api.Expiry, error) {
	published, err := c.configMaps().Get(ctx, api.CertificatesConfigMap, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	var firsts []api.Expiry
	for _, master := range slices.Sorted(maps.Keys(published.Data)) {
		var all []api.Expiry
		if json.Unmarshal([]byte(published.Data[master]), &all) == nil && len(all) > 0 {
			first := slices.MinFunc(all, func(a, b api.Expiry) int { return a.NotAfter.Compare(b.NotAfter) })
			first.Name = "the certificates of " + master
			firsts = append(firsts, first)
		}
	}
	return firsts, nil
}
