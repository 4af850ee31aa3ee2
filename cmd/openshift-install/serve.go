package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/installer/installer/pkg/install"
)

func serveCommand(options *install.Options) *cobra.Command {
	var address string
	cmd := useCase(options, "serve", "Boot and install the machines of platform.none.hosts over the network",
		func(i *install.Installer, ctx context.Context) error { return i.Serve(ctx, address) })
	cmd.Flags().StringVar(&address, "listen", ":8080", "the address and port to serve at")
	return withTimeout(options, "never", cmd)
}
