package local

import (
	"context"
	"os"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
)

// The order of deletion.
const (
	machinesFirst = iota
	thenNetwork
	folderLast
)

// Resources implements platform.Provisioner.
func (*Platform) Resources(_ context.Context, metadata api.Metadata) ([]platform.Resource, error) {
	c, err := openCluster(metadata)
	if err != nil {
		return nil, err
	}
	machines, err := c.group().Machines()
	if err != nil {
		return nil, err
	}
	links, err := c.links()
	if err != nil {
		return nil, err
	}
	rules, err := c.rules()
	if err != nil {
		return nil, err
	}

	var resources []platform.Resource
	for _, m := range machines {
		resource := platform.Resource{Kind: "machine", Name: m.Name, Order: machinesFirst, Delete: m.Delete}
		if m == c.bootstrap() {
			resource.Bootstrap, resource.Delete = true, c.deleteBootstrap
		}
		resources = append(resources, resource)
	}
	for _, name := range links {
		resources = append(resources, platform.Resource{
			Kind: "link", Name: name, Order: thenNetwork, Delete: func(context.Context) error { return deleteLink(name) },
		})
	}
	for _, r := range rules {
		resources = append(resources, platform.Resource{
			Kind: "firewall rule", Name: r.String(), Order: thenNetwork, Delete: func(context.Context) error { return r.delete() },
		})
	}
	if exists(c.dir) {
		resources = append(resources, platform.Resource{
			Kind: "folder", Name: c.dir, Order: folderLast, Delete: func(context.Context) error { return os.RemoveAll(c.dir) },
		})
	}
	return resources, nil
}

func (c cluster) deleteBootstrap(ctx context.Context) error {
	// An empty file, which a full disk still has room for.
	if err := os.WriteFile(c.bootstrapGone(), nil, 0o600); err != nil {
		return err
	}
	return c.bootstrap().Delete(ctx)
}
