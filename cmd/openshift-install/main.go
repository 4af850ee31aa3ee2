// Command openshift-install creates Kubernetes clusters, and removes them again.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"os/user"
	"syscall"

	"github.com/go-logr/logr/funcr"
	"github.com/kballard/go-shellquote"
	"golang.org/x/term"
	"k8s.io/klog/v2"

	"github.com/installer/installer/cmd/openshift-install/internal/startup"
	"github.com/installer/installer/pkg/install"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/wizard"
)

// resumable is the error of a wait, after which the same command goes on.
type resumable interface {
	error
	Resumable()
}

func main() {
	startup.End()
	os.Exit(run())
}

func run() int {
	if servedAsProvider() {
		return 0
	}
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	// A closed terminal lets OpenTofu save its state too, but nohup still holds.
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	log := install.NewLog(os.Stderr)
	defer log.Close()
	redirectKlog(log)
	err := newRoot(newOptions(log)).ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	log.Error(err)
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EROFS) {
		log.Error("Nothing is lost. Make room on that disk, or make it writable, and run the command again")
	}
	if ctx.Err() != nil || errors.Is(err, wizard.ErrInterrupted) {
		err = install.ErrInterrupted
		log.Errorf("Interrupted. To resume, run: %s", shellquote.Join(os.Args...))
	} else if _, ok := errors.AsType[resumable](err); ok {
		log.Errorf("To resume, run: %s", shellquote.Join(os.Args...))
	}
	return install.ExitCode(err)
}

// redirectKlog keeps Kubernetes' client from writing to standard error in a format of its own.
func redirectKlog(log *install.Log) {
	klog.SetLogger(funcr.New(func(_, text string) { log.Debug(text) }, funcr.Options{}))
}

func newOptions(log *install.Log) *install.Options {
	options := &install.Options{Log: log, Getenv: os.Getenv}
	var ask platform.Prompter
	if terminal, ok := openTerminal(); ok {
		ask = terminal
		options.Wizard = func(ctx context.Context) ([]byte, error) {
			return wizard.Run(ctx, wizard.Options{Terminal: terminal, Platforms: options.Platforms, Home: home()})
		}
	}
	options.Platforms = platforms(log, ask)
	return options
}

// openTerminal reports whether there is one. Without it nothing prompts.
func openTerminal() (wizard.Terminal, bool) {
	return wizard.Terminal{In: os.Stdin, Out: os.Stderr}, term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd()))
}

// home is that of the person at the keyboard, also under sudo.
func home() string {
	if caller, err := user.Lookup(os.Getenv("SUDO_USER")); err == nil {
		return caller.HomeDir
	}
	return os.Getenv("HOME")
}
