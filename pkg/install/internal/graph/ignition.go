package graph

import (
	"context"
	"io"

	"github.com/installer/installer/internal/manifestfile"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/pkg/platform"
)

func (a *Assets) defineIgnition() {
	a.Roles = asset.Derive(a.Graph, "roles", func(in *asset.Inputs) asset.Generate[[]ignition.Pool] {
		snippets, tokens, fleet := a.Snippets.In(in), a.Tokens.In(in), a.Fleet.In(in)
		a.Manifests.In(in)
		return func() ([]ignition.Pool, error) {
			files, err := a.ManifestFiles()
			if err != nil {
				return nil, err
			}
			return roles(fleet.Pools, *tokens, *snippets, manifestfile.Manifests(files...))
		}
	})
	a.Pointers = asset.Files(a.Graph, PointersID, asset.Layout{}, func(in *asset.Inputs) asset.Generate[[]api.File] {
		config, keys, tokens := a.Config.In(in), a.Keys.In(in), a.Tokens.In(in)
		return func() ([]api.File, error) {
			var files []api.File
			for _, pool := range Pools(config) {
				role := ignition.Pool{Name: pool.Name, Token: (*tokens)[pool.Name]}
				data, err := ignition.Pointer(config.ClusterDomain(), keys.Trusted(pki.Root), role)
				if err != nil {
					return nil, err
				}
				files = append(files, api.File{Path: pool.Name + IgnitionSuffix, Data: data})
			}
			return files, nil
		}
	})
	a.Bootstrap = asset.Stream(a.Graph, BootstrapFile, 0o600, func(in *asset.Inputs) asset.Write {
		a.Config.In(in)
		a.Site.In(in)
		release := a.Release.In(in)
		a.Keys.In(in)
		a.ConfigServer.In(in)
		a.Journal.In(in)
		a.Roles.In(in)
		a.Objects.In(in)
		return func(ctx context.Context, w io.Writer) error {
			opened, err := a.Outside.Release.OpenAs(ctx, *release)
			if err != nil {
				return err
			}
			return ignition.Bootstrap(w, a.IgnitionCluster(), opened.Open)
		}
	})
}

// IgnitionCluster is what first boots and revisions are both rendered from. The inputs of bootstrap.ign must have been resolved.
func (a *Assets) IgnitionCluster() ignition.Cluster {
	cluster := ignition.Cluster{
		Config: new(a.Config.Value()), Site: a.Site.Value().Site, Release: a.Release.Value(), Keys: a.Keys.Value(),
		ConfigServer: a.ConfigServer.Value(), Journal: a.Journal.Value(), Pools: a.Roles.Value(), Manifests: a.Objects.Value(),
	}
	if slow, ok := a.Outside.Platform.(platform.SlowBalancer); ok {
		cluster.BalancerDelay = slow.BalancerDelay()
	}
	return cluster
}

// roles gives each pool its snippets, and after those its MachineConfigs.
func roles(pools []installconfig.Pool, tokens Tokens, snippets Snippets, objects []api.Manifest) ([]ignition.Pool, error) {
	var names []string
	for _, pool := range pools {
		names = append(names, pool.Name)
	}
	machineConfigs, err := ignition.MachineConfigs(objects, names)
	var all []ignition.Pool
	for _, pool := range pools {
		all = append(all, ignition.Pool{
			Name: pool.Name, Token: tokens[pool.Name], Replicas: pool.Replicas,
			Labels: pool.Labels, Taints: pool.Taints, Kubelet: pool.Kubelet,
			Snippets: append(snippets.Of(pool), machineConfigs[pool.Name]...),
		})
	}
	return all, err
}

// Snippets has those of every pool, by their paths in the install-config.
type Snippets map[string]ignition.Snippet

func (s Snippets) Of(pool installconfig.Pool) []ignition.Snippet {
	var listed []ignition.Snippet
	for _, name := range pool.Snippets {
		listed = append(listed, s[name])
	}
	return listed
}
