package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/installer/installer/pkg/install"
)

func stopCommand(options *install.Options) *cobra.Command {
	cluster := useCase(options, "cluster", "Power off the workers, and then the masters", (*install.Installer).StopCluster)
	return group("stop", "Stop a cluster, and keep its data", withTimeout(options, "30m", cluster))
}

func startCommand(options *install.Options) *cobra.Command {
	cluster := useCase(options, "cluster", "Power on the machines, and wait until the cluster is healthy", (*install.Installer).StartCluster)
	return group("start", "Start a stopped cluster", withTimeout(options, "30m", cluster))
}

// onMachine is a command whose first argument names a machine. program makes a command line of the others.
func onMachine(options *install.Options, use, short string, program func(args []string) []string) *cobra.Command {
	var args []string
	cmd := useCase(options, use, short, func(i *install.Installer, ctx context.Context) error {
		return i.RunOnMachine(ctx, args[0], program(args[1:]))
	})
	cmd.Args, cmd.PreRun = cobra.MinimumNArgs(1), func(_ *cobra.Command, given []string) { args = given }
	return cmd
}

func shellCommand(options *install.Options) *cobra.Command {
	return onMachine(options, "shell MACHINE [-- COMMAND...]", "Open a root shell on a machine of a local cluster, such as master-0", func(args []string) []string {
		if len(args) == 0 {
			return []string{"bash"}
		}
		return args
	})
}

func journalCommand(options *install.Options) *cobra.Command {
	return onMachine(options, "journal MACHINE [-- JOURNALCTL FLAGS...]", "Show the journal of a machine of a local cluster", func(args []string) []string {
		return append([]string{"journalctl"}, args...)
	})
}

func mergeCommand(options *install.Options) *cobra.Command {
	var file string
	kubeconfig := useCase(options, "kubeconfig", "Add the cluster to your own kubeconfig, until it is destroyed", func(i *install.Installer, _ context.Context) error {
		if file == "" {
			file = ownKubeconfig()
		}
		return i.MergeKubeconfig(file)
	})
	kubeconfig.Flags().StringVar(&file, "file", "", "the kubeconfig to change (default: the first of $KUBECONFIG, or ~/.kube/config)")
	return group("merge", "Add a cluster to your own kubeconfig", kubeconfig)
}

// ownKubeconfig passes over those of install directories, which `create cluster` has people export.
func ownKubeconfig() string {
	paths := slices.DeleteFunc(filepath.SplitList(os.Getenv("KUBECONFIG")), func(path string) bool {
		return path == "" || strings.HasSuffix("/"+path, "/auth/kubeconfig")
	})
	return append(paths, filepath.Join(home(), ".kube", "config"))[0]
}
