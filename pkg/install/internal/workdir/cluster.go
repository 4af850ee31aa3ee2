package workdir

import (
	"fmt"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/machines"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/pkg/platform"
)

// RecordedCluster describes the cluster as the last run left it, for a platform.MachineManager.
func RecordedCluster(env *command.Env, store *asset.Store, t Target, p platform.Platform) (cluster platform.Cluster, err error) {
	cluster = platform.Cluster{Dir: env.Dir.Path, Metadata: t.Metadata, BootstrapGone: store.Reached(asset.Bootstrapped)}
	if cluster.Config, err = RecordedConfig(store); err != nil {
		return cluster, err
	}
	if cluster.Site, err = asset.Recall[api.Site](store, graph.SiteID); err != nil {
		return cluster, err
	}
	objects, err := graph.ParseAll(store.LastFiles(graph.MachinesID))
	if err != nil {
		return cluster, err
	}
	cluster.Machines, cluster.Sets, err = machines.Read(objects, cluster.Config, t.InfraID, graph.SpecCheck(p, cluster.Config))
	return cluster, err
}

// ReadKeys returns the state and the cluster's keys, for a command that takes no lock.
func ReadKeys(env *command.Env) (*asset.Store, pki.Keys, error) {
	store, err := asset.Read(env.Dir)
	if err != nil {
		return nil, pki.Keys{}, err
	}
	if !store.Has(graph.MetadataID) {
		return nil, pki.Keys{}, fmt.Errorf("%s has no state of a cluster, which holds the key", env.Dir.Path)
	}
	keys, err := asset.Recall[pki.Keys](store, graph.KeysID)
	return store, keys, err
}
