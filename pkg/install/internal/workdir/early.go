package workdir

import (
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/pkg/platform"
)

// After `create manifests` a directory has an identity and keys, but no metadata.json and no kubeconfig.
// A copy of it may have made the cluster since.

// EarlyTarget names the cluster that such a copy would have made. It reports false where the user makes the machines.
func EarlyTarget(env *command.Env, store *asset.Store) (Target, bool) {
	id, _ := asset.Recall[graph.Identity](store, graph.IdentityID)
	config, err := RecordedConfig(store)
	if err != nil || id.InfraID == "" {
		return Target{}, false
	}
	p, _ := env.Platform(config.Platform.Name())
	provisioner, ok := p.(platform.Provisioner)
	if !ok {
		return Target{}, false
	}
	t := Target{Platform: p.Name(), Metadata: api.Metadata{ClusterName: config.Metadata.Name, ClusterID: id.ClusterID, InfraID: id.InfraID}}
	provisioner.Describe(config, &t.Metadata)
	return t, true
}

// EarlyKubeconfig leads to that cluster.
func EarlyKubeconfig(store *asset.Store) ([]byte, error) {
	config, err := RecordedConfig(store)
	if err != nil {
		return nil, err
	}
	site, err := asset.Recall[api.Site](store, graph.SiteID)
	if err != nil {
		return nil, err
	}
	keys, err := asset.Recall[pki.Keys](store, graph.KeysID)
	if err != nil {
		return nil, err
	}
	return graph.NewKubeconfig(config, site, keys)
}
