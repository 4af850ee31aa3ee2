package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/installer/installer/pkg/install"
)

func rotateCommand(options *install.Options) *cobra.Command {
	o := install.RotateOptions{Output: os.Stdout}
	credentials := useCase(options, "credentials", "Replace the cluster's CAs, keys and tokens, so that the old ones stop working",
		func(i *install.Installer, ctx context.Context) error { return i.RotateCredentials(ctx, o) })
	// An unset variable in a script must not mean all of them.
	credentials.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("only") && len(o.Only) == 0 {
			return errors.New("--only may not be empty")
		}
		return nil
	}
	credentials.Flags().StringSliceVar(&o.Only, "only", nil, "rotate only some of "+strings.Join(install.RotatedParts(), ", "))
	cobra.CheckErr(credentials.RegisterFlagCompletionFunc("only", choices(install.RotatedParts()...)))
	credentials.Flags().BoolVar(&o.DryRun, "dry-run", false, "print the plan, and change nothing in the cluster")
	return group("rotate", "Rotate a cluster's credentials", withOutput(withTimeout(options, "30m for each node", credentials), &o.Format, "print the plan for a program", "json"))
}
