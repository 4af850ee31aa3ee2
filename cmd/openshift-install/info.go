package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/pkg/install"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/release"
)

// The Makefile sets these. Under `go install` they are empty, and Go's own record serves.
var version, commit string

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the versions of the installer and of what it installs", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			builtVersion, builtCommit := buildInfo()
			var text strings.Builder
			fmt.Fprintf(&text, "%s %s\n", os.Args[0], cmp.Or(version, builtVersion, "unknown"))
			fmt.Fprintf(&text, "built from commit %s\n", cmp.Or(commit, builtCommit, "unknown"))
			writeVersions(&text, release.DefaultMinor(""))
			_, err := os.Stdout.WriteString(text.String())
			return err
		},
	}
}

// writeVersions lists the components of the default minor, and then which versions go with each minor.
func writeVersions(w io.Writer, defaultMinor string) {
	pins := lock.Embedded()
	minor, _ := pins.Minor(defaultMinor) // the installer was packed from this lock file
	for _, pin := range append(pins.Pins(minor), pins.Tools...) {
		fmt.Fprintf(w, "%s %s\n", pin.Name, pin.Version)
	}
	groups := slices.DeleteFunc(slices.Sorted(maps.Keys(minor.Versions)), func(group string) bool { return group == lock.KubernetesGroup })
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nKUBERNETES\tSUPPORT ENDS\t%s\n", strings.ToUpper(strings.Join(groups, "\t")))
	for _, row := range pins.Minors {
		cells := []string{row.Kubernetes(), row.SupportEnds}
		if row.Name() == defaultMinor {
			cells[0] += " (default)"
		}
		for _, group := range groups {
			cells = append(cells, row.Versions[group])
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // the caller's buffer takes every write
}

func buildInfo() (version, commit string) {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "", ""
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			return info.Main.Version, setting.Value
		}
	}
	// A module that was fetched has no history, but its version is the commit's tag, or ends in the commit.
	if commit, err := module.PseudoVersionRev(info.Main.Version); err == nil {
		return info.Main.Version, commit
	}
	return info.Main.Version, semver.Canonical(info.Main.Version)
}

func explainCommand() *cobra.Command {
	return &cobra.Command{
		Use: "explain installconfig[.FIELD...]", Short: "Describe a field of install-config.yaml", Args: cobra.MaximumNArgs(1),
		Example: "  openshift-install explain installconfig.networking.clusterNetwork",
		RunE: func(_ *cobra.Command, args []string) error {
			return installconfig.Explain(os.Stdout, cmp.Or(strings.Join(args, ""), "installconfig"))
		},
	}
}

func graphCommand() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use: "graph", Short: "Print how the generated files depend on each other, in Graphviz's language", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if path == "" {
				return install.WriteGraph(os.Stdout)
			}
			var dot bytes.Buffer
			if err := install.WriteGraph(&dot); err != nil {
				return err
			}
			return os.WriteFile(path, dot.Bytes(), 0o666)
		},
	}
	cmd.Flags().StringVar(&path, "output-file", "", "write to this file instead of standard output")
	return cmd
}

// completionCommand replaces cobra's own, which exits 0 for a shell that it does not know.
func completionCommand() *cobra.Command {
	shell := func(name string, write func(root *cobra.Command) error) *cobra.Command {
		return &cobra.Command{
			Use: name, Short: "Print the completion script for " + name, Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error { return write(cmd.Root()) },
		}
	}
	cmd := group("completion", "Print a shell's completion script",
		shell("bash", func(root *cobra.Command) error { return root.GenBashCompletionV2(os.Stdout, true) }),
		shell("zsh", func(root *cobra.Command) error { return root.GenZshCompletion(os.Stdout) }),
		shell("fish", func(root *cobra.Command) error { return root.GenFishCompletion(os.Stdout, true) }),
	)
	cmd.Example = "  source <(openshift-install completion bash)"
	return cmd
}
