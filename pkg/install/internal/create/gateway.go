package create

import (
	"context"
	"fmt"
	"slices"

	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/plan"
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

// planGateway refuses further names, which could not be checked before the gateway is gone.
func (c *clusterRun) planGateway() (plan.Document, error) {
	if len(c.Replace) > 1 {
		return plan.Document{}, fmt.Errorf("replace %s by itself, and then the other machines", c.gatewayName())
	}
	return plan.Document{
		Steps: []plan.Step{{Action: "replace", Targets: []string{c.gatewayName()}}},
		Notes: []string{"The API and *.apps are away from outside until the new machine is up"},
	}, nil
}

func (c *clusterRun) printGatewayPlan(context.Context) error {
	document, err := c.planGateway()
	if err != nil {
		return err
	}
	c.Log.Info("Dry run: nothing was changed, of 1 planned")
	return document.Write(c.Output, c.Format)
}

// replaceGateway needs no API, since a broken gateway hides it.
func (c *clusterRun) replaceGateway(ctx context.Context) error {
	document, err := c.planGateway()
	if err != nil {
		return err
	}
	if document.Log(c.Log); c.Format != "" {
		if err := document.Write(c.Output, c.Format); err != nil {
			return err
		}
	}
	c.Replace, c.Format = []string{}, ""
	// The new machine is judged by the API behind it. The old one may be what fails to start.
	if _, err := c.machines.Start(ctx); err != nil {
		c.Log.Warnf("Starting the machines that are off: %v", err)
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
