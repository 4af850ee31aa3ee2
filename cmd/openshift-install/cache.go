package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/installer/installer/pkg/install"
)

func cacheCommand(options *install.Options) *cobra.Command {
	var format install.Format
	list := useCase(options, "list", "Show what the cache holds",
		func(i *install.Installer, _ context.Context) error { return i.ListCache(os.Stdout, format) })
	prune := useCase(options, "prune", "Delete the cached files that no cluster on this host needs",
		func(i *install.Installer, _ context.Context) error { return i.PruneCache() })
	return group("cache", "Show or free the cache of components, tools and images", withOutput(list, &format, "print for a program", "json"), prune)
}
