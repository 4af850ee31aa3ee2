package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/installer/installer/pkg/install"
)

func gatherCommand(options *install.Options) *cobra.Command {
	var o install.GatherOptions
	bootstrap := useCase(options, "bootstrap", "Collect the logs of the bootstrap machine and the masters, before the API is up",
		func(i *install.Installer, ctx context.Context) error { return i.GatherBootstrap(ctx, o) })
	bootstrap.Flags().StringVar(&o.Bootstrap, "bootstrap", "", "use SSH, to the bootstrap machine at this address")
	bootstrap.Flags().StringArrayVar(&o.Masters, "master", nil, "use SSH, to a master at this address; may be repeated")
	bootstrap.Flags().StringArrayVar(&o.Keys, "key", nil, "a private SSH key to try besides ssh-agent's; may be repeated")
	cluster := useCase(options, "cluster", "Collect the cluster's state and its nodes' logs, also while the API is down", (*install.Installer).GatherCluster)
	return group("gather", "Collect logs into log-bundle-<time>.tar.gz, for troubleshooting", withTimeout(options, "5m", bootstrap), withTimeout(options, "5m", cluster))
}
