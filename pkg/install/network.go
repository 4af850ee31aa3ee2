package install

import (
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/platform"
)

// defineNetwork defines the DNS and balancer settings, which are no files at all where the platform makes those itself.
func (a *assets) defineNetwork() {
	a.network = asset.Files(a.Graph, "network-settings", asset.Layout{}, func(in *asset.Inputs) asset.Generate[[]api.File] {
		config := a.config.In(in)
		return func() ([]api.File, error) {
			writer, ok := a.outside.platform.(platform.NetworkWriter)
			if !ok {
				return nil, nil
			}
			files, _, err := writer.NetworkFiles(config)
			return files, err
		}
	})
}

func (c *creation) announceNetwork() {
	writer, ok := c.outside.platform.(platform.NetworkWriter)
	if !ok {
		return
	}
	c.log.Infof("The DNS records and the HAProxy config that the cluster needs are in %s", c.dir.Join(platform.NetworkFolder))
	if _, unset, _ := writer.NetworkFiles(&c.outside.config); unset != nil {
		c.log.Infof("They have placeholders; fill those in, or set %s", strings.Join(unset, " and "))
	}
}
