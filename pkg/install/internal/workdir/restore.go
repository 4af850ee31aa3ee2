package workdir

import (
	"os"

	clientcmd "k8s.io/client-go/tools/clientcmd/api/v1"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
)

const restoreID = "restore"

// Restore is the record of a `restore cluster` that has begun to stop masters, and has not ended.
type Restore struct {
	// Number names it on the masters, and becomes etcd's revision.
	Number int64 `json:"number,omitempty"`
	// From is the user's name for the data, and Snapshot its digest.
	From     string `json:"from,omitempty"`
	Snapshot string `json:"snapshot,omitempty"`
	// Nodes are those that the cluster had before. The masters' addresses are a way in while the API is stopped.
	Nodes []revision.Peer `json:"nodes,omitempty"`
	// Rebuilding is set from when every master is made again until they all answer.
	Rebuilding bool `json:"rebuilding,omitempty"`
	// Token is the one that they boot with.
	Token string `json:"token,omitempty"`
	// Loaded is set once the cluster has the data, and knows this directory as the current one. The rest is the work of `create cluster`.
	Loaded bool `json:"loaded,omitempty"`
}

// ReadRestore returns the zero Restore if none is under way.
func ReadRestore(store *asset.Store) (Restore, error) { return asset.Recall[Restore](store, restoreID) }

// SaveRestore saves the record at once.
func SaveRestore(store *asset.Store, r Restore) error { return asset.Remember(store, restoreID, r) }

// ForgetInfrastructure removes what the directory knows of resources that have all been destroyed, so that new ones can take their place.
func ForgetInfrastructure(env *command.Env, store *asset.Store) error {
	known, err := ReadAddresses(env)
	if err != nil || known.Endpoint == "" {
		return err
	}
	kubeconfig, err := editClusters(store.LastUsed(graph.AuthID, graph.KubeconfigFile), func(cluster *clientcmd.Cluster) {
		if cluster.Server == apiURL(known.Endpoint) {
			cluster.Server, cluster.TLSServerName = apiURL(cluster.TLSServerName), ""
		}
	})
	if err == nil {
		err = store.Amend(graph.AuthID, graph.KubeconfigFile, kubeconfig)
	}
	for _, name := range ProvisioningFiles(env) {
		if err == nil {
			err = os.Remove(env.Dir.Join(name))
		}
	}
	return err
}
