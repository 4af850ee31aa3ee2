package graph

import (
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/platform"
)

// defineNetwork defines the DNS and balancer settings, which are no files at all where the platform makes those itself.
func (a *Assets) defineNetwork() {
	a.Network = asset.Files(a.Graph, "network-settings", asset.Layout{}, func(in *asset.Inputs) asset.Generate[[]api.File] {
		config := a.Config.In(in)
		return func() ([]api.File, error) {
			writer, ok := a.Outside.Platform.(platform.NetworkWriter)
			if !ok {
				return nil, nil
			}
			files, _, err := writer.NetworkFiles(config)
			return files, err
		}
	})
}
