package install

import (
	"context"
	"io"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/pki"
)

const ignitionSuffix = ".ign"

func (a *assets) defineIgnition() {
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
		configServer, tokens, fleet, objects := a.configServer.In(in), a.tokens.In(in), a.fleet.In(in), a.objects.In(in)
		return func(ctx context.Context, w io.Writer) error {
			opened, err := a.outside.release.openAs(ctx, *release)
			if err != nil {
				return err
			}
			cluster := ignition.Cluster{
				Config: config, Site: site.Site, Release: *release,
				Keys: *keys, ConfigServer: *configServer, Manifests: *objects,
			}
			for _, pool := range fleet.Pools {
				cluster.Pools = append(cluster.Pools, ignition.Pool{Name: pool.Name, Token: (*tokens)[pool.Name], Replicas: pool.Replicas})
			}
			return ignition.Bootstrap(w, cluster, opened.Open)
		}
	})
}
