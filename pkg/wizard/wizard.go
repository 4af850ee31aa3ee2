// Package wizard asks the questions from which a first install-config is made.
package wizard

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/AlecAivazis/survey/v2"
	"github.com/AlecAivazis/survey/v2/terminal"
	"golang.org/x/term"
)

// Options says where to ask, and what to offer.
type Options struct {
	// In and Out are the terminal.
	In, Out *os.File
	// Platforms are those on offer. The first is the default.
	Platforms []string
	// Home is the folder that holds .ssh. If it is empty, no key is offered.
	Home string
}

// Run asks its questions and returns the YAML of a valid config, defaults
// included. It writes no file. After Ctrl-C the error wraps context.Canceled.
func Run(ctx context.Context, options Options) ([]byte, error) {
	if len(options.Platforms) == 0 {
		return nil, errors.New("the wizard has no platform to offer")
	}
	fd := int(options.In.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return nil, fmt.Errorf("the wizard needs a terminal: %w", err)
	}

	// A prompt cannot be cancelled, so it is abandoned when ctx ends.
	w := &wizard{Options: options, answers: placeholders(options.Platforms[0])}
	done := make(chan error, 1)
	go func() { done <- w.askAll() }()
	select {
	case <-ctx.Done():
		cursor := terminal.Cursor{In: options.In, Out: options.Out}
		return nil, errors.Join(ctx.Err(), cursor.Show(), term.Restore(fd, state))
	case err := <-done:
		if errors.Is(err, terminal.InterruptErr) {
			err = context.Canceled
		}
		if err != nil {
			return nil, fmt.Errorf("the wizard stopped: %w", err)
		}
		return w.answers.yaml()
	}
}

type wizard struct {
	Options
	answers answers
}

func (w *wizard) askAll() error {
	for _, ask := range []func() error{w.askSSHKey, w.askPlatform, w.askBaseDomain, w.askName, w.askPullSecret} {
		if err := ask(); err != nil {
			return err
		}
	}
	return nil
}

func (w *wizard) askSSHKey() error {
	keys := w.publicKeys()
	if len(keys) == 0 {
		return nil
	}
	var choices []string
	for _, key := range keys {
		choices = append(choices, key.path)
	}
	var chosen int
	err := survey.AskOne(&survey.Select{
		Message: "SSH Public Key",
		Help:    "The key with which you can log in to the machines.",
		Options: append(choices, "<none>"),
	}, &chosen, w.stdio())
	if err == nil && chosen < len(keys) {
		w.answers.SSHKey = keys[chosen].text
	}
	return err
}

func (w *wizard) askPlatform() error {
	if len(w.Platforms) == 1 {
		return nil
	}
	return survey.AskOne(&survey.Select{
		Message: "Platform",
		Help:    "Where the machines run. `openshift-install explain installconfig.platform` describes each.",
		Options: w.Platforms,
	}, &w.answers.Platform, w.stdio())
}

func (w *wizard) askBaseDomain() error {
	return w.askText(&w.answers.BaseDomain, &survey.Input{
		Message: "Base Domain",
		Help:    "The DNS domain under which the cluster lives, such as example.com. The API is api.<cluster name>.<base domain>.",
	})
}

func (w *wizard) askName() error {
	return w.askText(&w.answers.Metadata.Name, &survey.Input{
		Message: "Cluster Name",
		Help:    "Lower-case letters, digits and hyphens. It becomes part of the cluster's DNS names and of its machines' names.",
	})
}

func (w *wizard) askPullSecret() error {
	return w.askText(&w.answers.PullSecret, &survey.Password{
		Message: "Pull Secret (optional)",
		Help:    `Registry credentials, as JSON with "auths" on one line. The cluster itself needs none: press Enter to skip.`,
	})
}

// askText asks until the answer in field passes the rules of the file.
func (w *wizard) askText(field *string, prompt survey.Prompt) error {
	return survey.AskOne(prompt, field, w.stdio(), survey.WithValidator(func(answer any) error {
		*field = answer.(string)
		return w.answers.check()
	}))
}

func (w *wizard) stdio() survey.AskOpt {
	return survey.WithStdio(w.In, w.Out, w.Out)
}
