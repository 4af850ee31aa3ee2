package create

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/installer/installer/internal/addon"
	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/rotate"
	"github.com/installer/installer/pkg/install/internal/upgrade"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/pki"
)

// desired renders what the cluster should be.
func (c *clusterRun) desired() (d plan.Desired, err error) {
	d = plan.Desired{Manifests: c.Objects.Value(), Upgrade: c.step != nil, Rollback: c.Rollback}
	if d.Pools, err = c.render(c.Release.Value()); err != nil {
		return d, err
	}
	if c.Upgrade && !upgrade.Same(c.step.next, c.step.target) {
		d.Ahead, err = c.render(c.step.target)
	}
	return d, err
}

func (c *clusterRun) render(r api.Release) (pools []plan.Pool, err error) {
	rotation, err := rotate.Read(c.store)
	if err != nil {
		return nil, err
	}
	cluster := c.IgnitionCluster()
	cluster.Release = r
	rendered, err := ignition.Pools(cluster)
	for n, pool := range rendered {
		config := revision.Revision(pool.Config)
		// A master's revision holds the CAs' keys, and the masters' token has stopped working.
		if pool.Name == api.MasterPool {
			pool = pool.Spent()
		}
		pool.StandbyTokenHash = rotation.StandbyTokenHash(pool)
		pools = append(pools, plan.Pool{Pool: pool, Rendered: config, MaxUnavailable: c.Fleet.Value().Pools[n].MaxUnavailable})
	}
	return pools, err
}

// scaled is the cluster's own pools at their new sizes, so that new machines get the release that the others have.
func (c *clusterRun) scaled(published []api.Pool) (plan.Desired, error) {
	d := plan.Desired{KeepsRelease: true}
	for _, pool := range c.Fleet.Value().Pools {
		i := slices.IndexFunc(published, func(p api.Pool) bool { return p.Name == pool.Name })
		if i < 0 {
			return d, fmt.Errorf("the cluster has no pool %s, and %w; remove the pool until after `upgrade cluster`", pool.Name, cmp.Or(c.otherRelease, graph.ErrOtherRelease))
		}
		sized := published[i]
		sized.Replicas = pool.Replicas
		d.Pools = append(d.Pools, plan.Pool{Pool: sized, MaxUnavailable: pool.MaxUnavailable})
	}
	files, err := c.ScaledManifests()
	if err != nil {
		return d, err
	}
	d.Manifests, err = graph.ParseAll(files)
	return d, err
}

// amendFiles updates the generated files that follow an edit although their assets are frozen.
func (c *clusterRun) amendFiles() error {
	if c.plan.Empty() {
		return nil
	}
	if c.otherRelease == nil {
		return c.trustAddons()
	}
	files, err := c.ScaledManifests()
	for _, file := range files {
		err = errors.Join(err, c.store.Amend(graph.ManifestsID, file.Path, file.Data))
	}
	return err
}

// trustAddons adds the add-ons' CAs to auth/, where an install with them has them.
func (c *clusterRun) trustAddons() error {
	trusted := graph.CABundle(c.Keys.Value(), c.Outside.Config.Addons)
	for _, signer := range addon.Signers[pki.Authority](c.Outside.Config.Addons) {
		kubeconfig, err := workdir.Trusting(c.store.LastUsed(graph.AuthID, graph.KubeconfigFile), c.Keys.Value().Authorities[signer].Cert)
		if err == nil {
			err = c.store.Amend(graph.AuthID, graph.KubeconfigFile, kubeconfig)
		}
		if err != nil {
			return err
		}
	}
	return c.store.Amend(graph.AuthID, graph.CAFile, trusted)
}
