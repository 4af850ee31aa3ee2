package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"golang.org/x/term"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/power"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/platform"
)

// StopCluster powers the machines off.
func (i *Installer) StopCluster(ctx context.Context) error { return power.Stop(ctx, i.creator) }

// StartCluster powers them on, and waits until the cluster is healthy. It applies no edit.
func (i *Installer) StartCluster(ctx context.Context) error { return power.Start(ctx, i.creator) }

// RunOnMachine runs a program as root on a machine, with this process's input and output. Its error has the program's exit code.
func (i *Installer) RunOnMachine(ctx context.Context, machine string, args []string) error {
	const instead = "log in with `ssh core@ADDRESS`, or run `gather cluster` for the journals"
	commander, metadata, err := platformAs[platform.Commander](i, "run programs on machines", instead)
	if err != nil {
		return err
	}
	cmd, err := commander.Command(ctx, metadata, machine, term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())), args)
	if err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	// A kill would leave the program running on the machine.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	err = cmd.Run()
	if ended, ok := errors.AsType[*exec.ExitError](err); ok && ended.ExitCode() > 0 {
		return exit.Code(ended.ExitCode()).Wrap(fmt.Errorf("%s: %w", args[0], err))
	}
	return err
}

// platformAs returns the platform of the directory's cluster as a T. If it is none, the error says what to do instead.
func platformAs[T any](i *Installer, what, instead string) (able T, _ api.Metadata, _ error) {
	t, err := workdir.ReadTarget(i.env)
	if err != nil {
		return able, t.Metadata, err
	}
	provisioner, err := workdir.ProvisionerOf(i.env, t, instead)
	able, ok := provisioner.(T)
	if err == nil && !ok {
		err = fmt.Errorf("platform %s cannot %s; %s", t.Platform, what, instead)
	}
	return able, t.Metadata, err
}
