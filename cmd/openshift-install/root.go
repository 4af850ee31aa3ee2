package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/installer/installer/pkg/install"
)

// newRoot returns the command tree. Flags fill in the rest of the options.
func newRoot(options *install.Options) *cobra.Command {
	var level string
	root := group("openshift-install", "Create, change, upgrade and remove Kubernetes clusters",
		createCommand(options), upgradeCommand(options), rollbackCommand(options), rebootCommand(options),
		replaceCommand(options), restoreCommand(options), rotateCommand(options),
		stopCommand(options), startCommand(options), shellCommand(options), journalCommand(options), mergeCommand(options),
		waitCommand(options), destroyCommand(options), listCommand(options), loadCommand(options),
		serveCommand(options), statusCommand(options), consoleCommand(options), gatherCommand(options), validateCommand(options),
		cacheCommand(options), explainCommand(), graphCommand(), versionCommand(), completionCommand(),
	)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentFlags().StringVar(&options.Dir, "dir", cmp.Or(options.Getenv("OPENSHIFT_INSTALL_DIR"), "."), "the install directory; $OPENSHIFT_INSTALL_DIR sets the default")
	root.PersistentFlags().StringVar(&level, "log-level", "info", "what standard error shows: debug, info, warn or error")
	cobra.CheckErr(root.MarkPersistentFlagDirname("dir"))
	cobra.CheckErr(root.RegisterFlagCompletionFunc("log-level", choices("debug", "info", "warn", "error")))
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		if options.Timeout < 0 {
			return fmt.Errorf("--timeout is %s; give a positive duration, such as 20m", options.Timeout)
		}
		return options.Log.Show(level)
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	return root
}

// group is a command that only holds others. Left to cobra, a mistyped one of those would print help and exit 0.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.ArbitraryArgs}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		var names []string
		for _, command := range commands {
			names = append(names, command.Name())
		}
		return fmt.Errorf("unknown command %q for %q; give one of %s", args[0], cmd.CommandPath(), strings.Join(names, ", "))
	}
	cmd.AddCommand(commands...)
	return cmd
}

// useCase is a command that runs an Installer and takes no arguments.
func useCase(options *install.Options, use, short string, run func(*install.Installer, context.Context) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			installer, err := install.New(*options)
			if err != nil {
				return err
			}
			return run(installer, cmd.Context())
		},
	}
}

func withTimeout(options *install.Options, fallback string, cmd *cobra.Command) *cobra.Command {
	cmd.Flags().DurationVar(&options.Timeout, "timeout", 0, "give up after this long (default "+fallback+")")
	return cmd
}

func withOutput(cmd *cobra.Command, format *install.Format, usage string, allowed ...string) *cobra.Command {
	cmd.Flags().VarP(&formatFlag{format, allowed}, "output", "o", usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", choices(allowed...)))
	return cmd
}

func choices(values ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
}

type formatFlag struct {
	format  *install.Format
	allowed []string
}

func (f *formatFlag) String() string { return string(*f.format) }
func (f *formatFlag) Type() string   { return strings.Join(f.allowed, "|") }

func (f *formatFlag) Set(value string) error {
	if !slices.Contains(f.allowed, value) {
		return fmt.Errorf("give %s", strings.Join(f.allowed, " or "))
	}
	*f.format = install.Format(value)
	return nil
}
