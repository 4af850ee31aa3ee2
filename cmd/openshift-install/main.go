// Command openshift-install creates Kubernetes clusters, and removes them again.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/kballard/go-shellquote"
	"golang.org/x/term"

	"github.com/installer/installer/pkg/install"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/local"
	"github.com/installer/installer/pkg/platform/none"
	"github.com/installer/installer/pkg/wizard"
)

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once, which is safe too.
	context.AfterFunc(ctx, stop)

	log := install.NewLog(os.Stderr)
	defer log.Close()
	platforms := []platform.Platform{local.New(log), none.Platform{}}
	root := newRoot(&install.Options{Log: log, Platforms: platforms, Getenv: os.Getenv, Wizard: newWizard(platforms)})

	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	log.Error(err)
	if ctx.Err() != nil || errors.Is(err, install.ErrInterrupted) {
		err = install.ErrInterrupted
		log.Errorf("Interrupted. To resume, run: %s", shellquote.Join(os.Args...))
	}
	return install.ExitCode(err)
}

// newWizard returns nil without a terminal.
func newWizard(platforms []platform.Platform) func(context.Context) ([]byte, error) {
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	options := wizard.Options{In: os.Stdin, Out: os.Stderr, Home: os.Getenv("HOME")}
	for _, p := range platforms {
		options.Platforms = append(options.Platforms, p.Name())
	}
	return func(ctx context.Context) ([]byte, error) {
		config, err := wizard.Run(ctx, options)
		// A prompt reads Ctrl-C as a key, so no signal comes.
		if errors.Is(err, context.Canceled) {
			return nil, install.ErrInterrupted
		}
		return config, err
	}
}
