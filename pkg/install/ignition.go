package install

import (
	"context"
	"io"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/pki"
)

const ignitionSuffix = ".ign"

func (a *assets) defineIgnition() {
	a.roles = asset.Derive(a.Graph, "roles", func(in *asset.Inputs) asset.Generate[[]ignition.Pool] {
		snippets, tokens, fleet, manifests := a.snippets.In(in), a.tokens.In(in), a.fleet.In(in), a.manifests.In(in)
		return func() ([]ignition.Pool, error) { return roles(fleet.Pools, *tokens, *snippets, *manifests) }
	})
	a.pointers = asset.Files(a.Graph, "pointer-configs", asset.Layout{}, func(in *asset.Inputs) asset.Generate[[]api.File] {
		config, keys, tokens := a.config.In(in), a.keys.In(in), a.tokens.In(in)
		return func() ([]api.File, error) {
			var files []api.File
			for _, pool := range pools(config) {
				role := ignition.Pool{Name: pool.Name, Token: (*tokens)[pool.Name]}
				data, err := ignition.Pointer(config.ClusterDomain(), keys.Authorities[pki.Root].Cert, role)
				if err != nil {
					return nil, err
				}
				files = append(files, api.File{Path: pool.Name + ignitionSuffix, Data: data})
			}
			return files, nil
		}
	})
	a.bootstrap = asset.Stream(a.Graph, bootstrapFile, 0o600, func(in *asset.Inputs) asset.Write {
		config, site, release, keys := a.config.In(in), a.site.In(in), a.release.In(in), a.keys.In(in)
		configServer, journal, roles, objects := a.configServer.In(in), a.journal.In(in), a.roles.In(in), a.objects.In(in)
		return func(ctx context.Context, w io.Writer) error {
			opened, err := a.outside.release.openAs(ctx, *release)
			if err != nil {
				return err
			}
			return ignition.Bootstrap(w, ignition.Cluster{
				Config: config, Site: site.Site, Release: *release,
				Keys: *keys, ConfigServer: *configServer, Journal: *journal, Pools: *roles, Manifests: *objects,
			}, opened.Open)
		}
	})
}

// roles gives each pool its snippets, and after those its MachineConfigs.
func roles(pools []installconfig.Pool, tokens tokens, snippets snippets, manifests []api.File) ([]ignition.Pool, error) {
	objects, err := parseAll(manifests)
	if err != nil {
		return nil, err
	}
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
			Snippets: append(snippets.of(pool), machineConfigs[pool.Name]...),
		})
	}
	return all, err
}
