package create

import (
	"context"
	"slices"

	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/platform"
)

// gatewayName is empty unless the cluster has a machine that balances for it and can be replaced.
func (c *clusterRun) gatewayName() string {
	if c.machines == nil {
		return ""
	}
	if replacer, ok := c.machines.provisioner.(platform.GatewayReplacer); ok {
		return replacer.GatewayName(c.machines.cluster)
	}
	return ""
}

func (c *clusterRun) namesGateway(name string) bool {
	gateway := c.gatewayName()
	return gateway != "" && (name == gateway || c.Metadata.Value().InfraID+"-"+name == gateway)
}

func (c *clusterRun) replacesGateway() bool { return slices.ContainsFunc(c.Replace, c.namesGateway) }

// replaceGateway needs no API, since a broken gateway hides it. The steps that follow see to the other names.
func (c *clusterRun) replaceGateway(ctx context.Context) error {
	c.Replace = slices.DeleteFunc(c.Replace, c.namesGateway)
	c.Log.Infof("Plan: replace %s. The API and *.apps are away from outside until the new one is up", c.gatewayName())
	if c.DryRun {
		return nil
	}
	if err := c.connect(); err != nil {
		return err
	}
	if c.cluster.Answers(ctx) {
		if err := c.checkLastChange(ctx); err != nil {
			return err
		}
	}
	fleet, err := c.machines.latest(ctx)
	if err != nil {
		return exit.Infrastructure.Wrap(err)
	}
	if err := c.loadRelease(ctx); err != nil {
		return err
	}
	c.restarted, c.machines.cluster.ReplaceGateway = true, true
	defer func() { c.machines.cluster.ReplaceGateway = false }()
	return c.machines.provisionExisting(ctx, fleet)
}
