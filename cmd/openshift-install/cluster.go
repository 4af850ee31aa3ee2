package main

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/installer/installer/pkg/install"
)

func createCommand(options *install.Options) *cobra.Command {
	stage := func(stage install.Stage, short string) *cobra.Command {
		return useCase(options, string(stage), short, func(i *install.Installer, ctx context.Context) error {
			return i.Create(ctx, stage)
		})
	}
	cluster := clusterCommand(options, &install.ClusterOptions{}, "Create the cluster, resume creating it, or apply your edits to it", (*install.Installer).CreateCluster)
	return group("create", "Create or change a cluster, write its files for editing, or make a backup",
		stage(install.InstallConfig, "Write install-config.yaml, asking for it if there is none"),
		stage(install.ManifestTemplates, "Write the templates from which the manifests are rendered"),
		stage(install.Manifests, "Write the manifests of the cluster and of its machines"),
		stage(install.IgnitionConfigs, "Write the Ignition configs, metadata.json and auth/"),
		withTimeout(options, "30m with no progress in bootstrap, then 40m", cluster),
		backupCommand(options), kubeconfigCommand(options),
	)
}

func upgradeCommand(options *install.Options) *cobra.Command {
	o := &install.ClusterOptions{}
	cluster := clusterCommand(options, o, "Move the cluster to this installer's release, at kubernetes.version", (*install.Installer).UpgradeCluster)
	cluster.Flags().BoolVar(&o.Reversible, "reversible", false, "hold back all that a rollback could not undo")
	cluster.Flags().StringVar(&o.Release, "release", "", "a release archive or folder to use instead of this installer's")
	return group("upgrade", "Upgrade a running cluster", withTimeout(options, "30m for each node", cluster))
}

func rollbackCommand(options *install.Options) *cobra.Command {
	cluster := clusterCommand(options, &install.ClusterOptions{}, "Move the cluster to the release that it had before", (*install.Installer).RollbackCluster)
	return group("rollback", "Undo an upgrade", withTimeout(options, "30m for each node", cluster))
}

func rebootCommand(options *install.Options) *cobra.Command {
	o := install.RebootOptions{Output: os.Stdout}
	nodes := useCase(options, "nodes [NAME...]", "Drain and reboot nodes in turn: all of them, or those that you name",
		func(i *install.Installer, ctx context.Context) error { return i.RebootNodes(ctx, o) })
	nodes.Args = cobra.ArbitraryArgs
	// An unset variable in a script must not mean every pool.
	nodes.PreRunE = func(cmd *cobra.Command, args []string) error {
		if o.Names = args; cmd.Flags().Changed("pool") && o.Pool == "" {
			return errors.New("--pool may not be empty")
		}
		return nil
	}
	nodes.Flags().StringVar(&o.Pool, "pool", "", "only the nodes of this pool")
	nodes.Flags().BoolVar(&o.IfNeeded, "if-needed", false, "only the nodes whose operating system has staged an update")
	nodes.Flags().BoolVar(&o.DryRun, "dry-run", false, "print the plan, and reboot nothing")
	return group("reboot", "Reboot a cluster's nodes", withOutput(withTimeout(options, "30m for each node", nodes), &o.Format, "print the plan for a program", "json"))
}

// clusterCommand is a command that changes a cluster by a plan.
func clusterCommand(options *install.Options, o *install.ClusterOptions, short string, run func(*install.Installer, context.Context, install.ClusterOptions) error) *cobra.Command {
	o.Output, o.Ask = os.Stdout, askOnTerminal()
	cmd := useCase(options, string(install.Cluster), short, func(i *install.Installer, ctx context.Context) error { return run(i, ctx, *o) })
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "print the plan, and change nothing in the cluster or its cloud")
	cmd.Flags().BoolVar(&o.Yes, "yes", false, "discard the data of volumes on machines that go without asking")
	cmd.Flags().BoolVar(&o.TakeOver, "take-over", false, "make the cluster match this directory, although a copy of it changed the cluster last")
	return withOutput(cmd, &o.Format, "print the plan for a program", "json")
}

func waitCommand(options *install.Options) *cobra.Command {
	return group("wait-for", "Wait for a step of an install",
		withTimeout(options, "30m with no progress", useCase(options, "bootstrap-complete",
			"Wait until the bootstrap machine can be removed", (*install.Installer).WaitForBootstrap)),
		withTimeout(options, "40m with no progress", useCase(options, "install-complete",
			"Wait until the cluster is ready for use", (*install.Installer).WaitForInstall)),
	)
}

type destroyer func(*install.Installer, context.Context, install.DestroyOptions) error

func destroyCommand(options *install.Options) *cobra.Command {
	target := func(name, short string, destroy destroyer) *cobra.Command {
		var o install.DestroyOptions
		var dryRun bool
		cmd := useCase(options, name, short, func(i *install.Installer, ctx context.Context) error {
			if dryRun {
				o.DryRun = os.Stdout
			}
			return destroy(i, ctx, o)
		})
		cmd.Flags().BoolVar(&dryRun, "dry-run", false, "list what would be deleted, and delete nothing")
		cmd.Flags().StringVar(&o.InfraID, "infra-id", "", "the cluster's infra ID, in place of a lost metadata.json")
		placeFlags(cmd, &o.Place, ", with --infra-id")
		// An unset variable in a script must not mean the directory's own cluster.
		cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
			named := slices.ContainsFunc([]string{"infra-id", "platform", "region", "cloud", "uri", "project"}, cmd.Flags().Changed)
			if named && (o.InfraID == "" || o.Platform == "") {
				return errors.New("--infra-id and --platform go together, and neither may be empty; --uri, --region, --cloud and --project need both")
			}
			return nil
		}
		return withTimeout(options, "30m", cmd)
	}
	return group("destroy", "Remove a cluster, or its bootstrap machine",
		target("bootstrap", "Remove the bootstrap machine", (*install.Installer).DestroyBootstrap),
		target("cluster", "Remove all that the cluster owns, and the files generated for it", (*install.Installer).DestroyCluster),
	)
}

func listCommand(options *install.Options) *cobra.Command {
	var place install.Place
	var format install.Format
	clusters := useCase(options, "clusters", "List the infra ID and age of each cluster that has resources on a platform",
		func(i *install.Installer, ctx context.Context) error {
			return i.ListClusters(ctx, os.Stdout, place, format)
		})
	placeFlags(clusters, &place, "")
	place.Platform, clusters.Flag("platform").DefValue = "local", "local"
	return group("list", "List the clusters on a platform, without their install directories",
		withOutput(withTimeout(options, "5m", clusters), &format, "print for a program", "json"))
}

func placeFlags(cmd *cobra.Command, place *install.Place, condition string) {
	cmd.Flags().StringVar(&place.Platform, "platform", "", "the platform to look on"+condition)
	cmd.Flags().StringVar(&place.Region, "region", "", "the region to look in"+condition)
	cmd.Flags().StringVar(&place.Cloud, "cloud", "", "the entry of clouds.yaml to look in"+condition)
	cmd.Flags().StringVar(&place.Project, "project", "", "the project of Google Cloud to look in"+condition)
	cmd.Flags().StringVar(&place.URI, "uri", "", "the libvirt daemon to look at"+condition+" (default qemu:///system)")
}

func loadCommand(options *install.Options) *cobra.Command {
	var archives []string
	image := useCase(options, "image ARCHIVE...", "Import OCI or Docker image archives, or - for standard input, into every node of a local cluster",
		func(i *install.Installer, ctx context.Context) error {
			for _, archive := range archives {
				if err := i.LoadImage(ctx, archive); err != nil {
					return err
				}
			}
			return nil
		})
	image.Args, image.ValidArgsFunction = cobra.MinimumNArgs(1), nil
	image.PreRun = func(_ *cobra.Command, args []string) { archives = args }
	return group("load", "Load container images into a local cluster", image)
}

func statusCommand(options *install.Options) *cobra.Command {
	var format install.Format
	var check bool
	cmd := useCase(options, "status", "Show the cluster's health, its nodes and alerts, and your edits that are not applied yet", func(i *install.Installer, ctx context.Context) error {
		if check {
			return i.CheckStatus(ctx, os.Stdout, format)
		}
		return i.Status(ctx, os.Stdout, format)
	})
	cmd.Flags().BoolVar(&check, "check", false, "exit with 0 only if the cluster is healthy")
	return withOutput(withTimeout(options, "5s", cmd), &format, "print for a program", "json")
}

func consoleCommand(options *install.Options) *cobra.Command {
	var port uint16
	cmd := useCase(options, "console", "Show the cluster in a browser, read-only",
		func(i *install.Installer, ctx context.Context) error { return i.Console(ctx, os.Stdout, port) })
	cmd.Flags().Uint16Var(&port, "port", 0, "the port on this host's loopback address (default a free one)")
	return cmd
}

func validateCommand(options *install.Options) *cobra.Command {
	var format install.Format
	cmd := useCase(options, "validate", "Check install-config.yaml, offline",
		func(i *install.Installer, _ context.Context) error { return i.Validate(os.Stdout, format) })
	return withOutput(cmd, &format, "print the config with its defaults, and its secrets masked", "yaml", "json")
}
