package install

import (
	"context"
	"os"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/watch"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/pkg/platform"
)

// informed gives a wait what the directory knows of its cluster.
func (i *Installer) informed(wait func(context.Context, logrus.FieldLogger, *os.File, watch.Cluster) error) watcher {
	return func(ctx context.Context, log logrus.FieldLogger, terminal *os.File, kubeconfig []byte, patience time.Duration) error {
		cluster, err := i.expect()
		if err != nil {
			log.Debugf("The wait will not name missing machines: %v", err)
		}
		cluster.Kubeconfig, cluster.Patience = kubeconfig, patience
		return wait(ctx, log, terminal, cluster)
	}
}

// expect returns as much as it could learn, which is nothing in a directory with only a kubeconfig.
func (i *Installer) expect() (cluster watch.Cluster, err error) {
	store, err := asset.Read(i.dir)
	if err != nil || !store.Has(metadataID) {
		return cluster, err
	}
	text, err := asset.Recall[[]byte](store, configID)
	if err != nil {
		return cluster, err
	}
	config, _, err := installconfig.Parse(text)
	if err != nil {
		return cluster, err
	}
	p, err := i.platform(config.Platform.Name())
	if err != nil {
		return cluster, err
	}
	if cluster.ConfigServer, err = configServerOf(store, config); err != nil {
		return cluster, err
	}
	if server, ok := p.(platform.BootServer); ok {
		cluster.Machines = func() []api.Expected { return server.Hosts(i.dir, config) }
		return cluster, nil
	}
	cluster.ConfigServer.Private = true
	made, err := madeMachines(store, config, p)
	cluster.Machines = func() []api.Expected { return made }
	return cluster, err
}

func configServerOf(store *asset.Store, config *installconfig.Config) (watch.ConfigServer, error) {
	keys, err := asset.Recall[pki.Keys](store, keysID)
	if err != nil {
		return watch.ConfigServer{}, err
	}
	// Unlike the masters' token, this one is never spent.
	roles, err := asset.Recall[tokens](store, tokensID)
	return watch.ConfigServer{Name: "api-int." + config.ClusterDomain(), CA: keys.Authorities[pki.Root].Cert, Token: roles[workerPool]}, err
}

// madeMachines reads the machines from the manifests that they were made from.
func madeMachines(store *asset.Store, config *installconfig.Config, p platform.Platform) ([]api.Expected, error) {
	objects, err := parseAll(store.LastFiles(machinesID))
	if err != nil {
		return nil, err
	}
	id, err := asset.Recall[identity](store, identityID)
	if err != nil {
		return nil, err
	}
	made, _, err := machines.Read(objects, config, id.InfraID, specCheck(p, config))
	var expected []api.Expected
	for _, machine := range made {
		expected = append(expected, api.Expected{Name: machine.Name, Pool: machine.Pool})
	}
	return expected, err
}
