package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/installer/installer/pkg/install"
	"github.com/installer/installer/pkg/platform"
)

func backupCommand(options *install.Options) *cobra.Command {
	var o install.BackupOptions
	cmd := useCase(options, "backup", "Write one file from which the cluster's data and the directory can be restored",
		func(i *install.Installer, ctx context.Context) error { return i.CreateBackup(ctx, o) })
	cmd.Flags().StringVar(&o.File, "file", "", "the file to write (default: a new one in the directory's backups/)")
	cmd.Flags().StringArrayVar(&o.Recipients, "recipient", nil, "encrypt to this public key of age or SSH, or to those in this file; may be repeated")
	return withTimeout(options, "30m", cmd)
}

func kubeconfigCommand(options *install.Options) *cobra.Command {
	var o install.KubeconfigOptions
	cmd := useCase(options, "kubeconfig", "Print a kubeconfig that expires, for a person or a job",
		func(i *install.Installer, _ context.Context) error { return i.CreateKubeconfig(os.Stdout, o) })
	cmd.Flags().StringVar(&o.User, "user", "", "the user's name, as role bindings give it")
	cmd.Flags().StringArrayVar(&o.Groups, "group", nil, "a group of the user's; may be repeated")
	cmd.Flags().DurationVar(&o.TTL, "ttl", 24*time.Hour, "how long it works")
	cobra.CheckErr(cmd.MarkFlagRequired("user"))
	return cmd
}

// askOnTerminal returns nil where there is no one to ask.
func askOnTerminal() func(context.Context, string) (bool, error) {
	terminal, ok := openTerminal()
	if !ok {
		return nil
	}
	return func(ctx context.Context, question string) (bool, error) {
		answer, err := terminal.Select(ctx, platform.Question{Message: question}, []string{"no", "yes"})
		return answer == "yes", err
	}
}

func replaceCommand(options *install.Options) *cobra.Command {
	o := install.ReplaceOptions{Output: os.Stdout, Ask: askOnTerminal()}
	machine := useCase(options, "machine NAME...", "Replace a master, a worker or the gateway with a new machine, whether or not the old one runs",
		func(i *install.Installer, ctx context.Context) error { return i.ReplaceMachines(ctx, o) })
	machine.Args = cobra.ArbitraryArgs
	machine.PreRun = func(_ *cobra.Command, args []string) { o.Names = args }
	machine.Flags().BoolVar(&o.Yes, "yes", false, "discard the data of volumes on a running machine without asking")
	machine.Flags().BoolVar(&o.TakeOver, "take-over", false, "also make the cluster match this directory, although a copy changed it last or an upgrade has not ended")
	machine.Flags().BoolVar(&o.DryRun, "dry-run", false, "print the plan, and change nothing in the cluster or its cloud")
	return group("replace", "Replace a cluster's machines", withOutput(withTimeout(options, "30m for each step", machine), &o.Format, "print the plan for a program", "json"))
}

func restoreCommand(options *install.Options) *cobra.Command {
	o := install.RestoreOptions{Output: os.Stdout, Ask: askOnTerminal()}
	from := func(usage string, cmd *cobra.Command) *cobra.Command {
		cmd.Flags().StringVar(&o.From, "from", "", usage)
		cmd.Flags().StringArrayVar(&o.Identities, "identity", nil, "a file with the private key for an encrypted backup; may be repeated")
		cmd.PreRunE = func(*cobra.Command, []string) error {
			if o.From == "" {
				return errors.New("give --from " + usage)
			}
			return nil
		}
		return cmd
	}
	cluster := from("a backup, a snapshot of etcd, or the name of a snapshot that status lists", useCase(options, "cluster", "Restore the cluster's data from a backup",
		func(i *install.Installer, ctx context.Context) error { return i.RestoreCluster(ctx, o) }))
	cluster.Flags().BoolVar(&o.Yes, "yes", false, "discard the writes since the backup without asking")
	cluster.Flags().BoolVar(&o.DryRun, "dry-run", false, "check the backup and the masters, print the plan, and change nothing in the cluster")
	directory := from("a backup", useCase(options, "directory", "Restore a lost install directory from a backup, without changing the cluster",
		func(i *install.Installer, _ context.Context) error { return i.RestoreDirectory(o) }))
	return group("restore", "Restore from a backup", withOutput(withTimeout(options, "30m for each step", cluster), &o.Format, "print the plan for a program", "json"), directory)
}
