// Package wizard asks the questions from which a first install-config is made.
package wizard

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/AlecAivazis/survey/v2"

	"github.com/installer/installer/pkg/platform"
)

// Options says where to ask, and what to offer.
type Options struct {
	Terminal
	// Platforms are those on offer. The first is the default.
	Platforms []platform.Platform
	// Home is the folder that holds .ssh. If it is empty, no key is offered.
	Home string
}

// Run asks its questions and returns the YAML of a valid config, defaults
// included. It writes no file. After Ctrl-C the error wraps ErrInterrupted.
func Run(ctx context.Context, options Options) ([]byte, error) {
	if len(options.Platforms) == 0 {
		return nil, errors.New("the wizard has no platform to offer")
	}
	w := &wizard{Options: options, answers: placeholders()}
	for _, ask := range []func(context.Context) error{w.askSSHKey, w.askPlatform, w.askName, w.askPullSecret} {
		if err := ask(ctx); err != nil {
			return nil, fmt.Errorf("the wizard stopped: %w", err)
		}
	}
	return w.answers.yaml()
}

type wizard struct {
	Options
	answers answers
}

func (w *wizard) askSSHKey(ctx context.Context) error {
	keys := w.publicKeys()
	if len(keys) == 0 {
		return nil
	}
	var paths []string
	for _, key := range keys {
		paths = append(paths, key.path)
	}
	chosen, err := w.Select(ctx, platform.Question{
		Message: "SSH Public Key",
		Help:    "The key with which you can log in to the machines.",
	}, append(paths, "<none>"))
	if n := slices.Index(paths, chosen); n >= 0 {
		w.answers.SSHKey = keys[n].text
	}
	return err
}

// askPlatform includes the platform's own questions, and the base domain, which may be one of them.
func (w *wizard) askPlatform(ctx context.Context) error {
	chosen, err := w.choosePlatform(ctx)
	if err != nil {
		return err
	}
	interviewer, ok := chosen.(platform.Interviewer)
	if !ok {
		w.answers.Platform = fmt.Appendf(nil, "%q", chosen.Name())
		return w.askBaseDomain(ctx)
	}
	own, err := interviewer.Interview(ctx, w.Terminal)
	if err != nil {
		return err
	}
	if w.answers.Platform, err = json.Marshal(own.Platform); err != nil {
		return err
	}
	w.answers.BaseDomain = cmp.Or(own.BaseDomain, w.answers.BaseDomain)
	if err := w.answers.check(); err != nil || own.BaseDomain != "" {
		return err
	}
	return w.askBaseDomain(ctx)
}

func (w *wizard) choosePlatform(ctx context.Context) (platform.Platform, error) {
	if len(w.Platforms) == 1 {
		return w.Platforms[0], nil
	}
	var names []string
	for _, p := range w.Platforms {
		names = append(names, p.Name())
	}
	name, err := w.Select(ctx, platform.Question{
		Message: "Platform",
		Help:    "Where the machines run. `openshift-install explain installconfig.platform` describes each.",
	}, names)
	if err != nil {
		return nil, err
	}
	return w.Platforms[slices.Index(names, name)], nil
}

func (w *wizard) askBaseDomain(ctx context.Context) error {
	return w.askText(ctx, &w.answers.BaseDomain, &survey.Input{
		Message: "Base Domain",
		Help:    "The DNS domain under which the cluster lives, such as example.com. The API is api.<cluster name>.<base domain>.",
	})
}

func (w *wizard) askName(ctx context.Context) error {
	return w.askText(ctx, &w.answers.Metadata.Name, &survey.Input{
		Message: "Cluster Name",
		Help:    "Lower-case letters, digits and hyphens. It becomes part of the cluster's DNS names and of its machines' names.",
	})
}

func (w *wizard) askPullSecret(ctx context.Context) error {
	return w.askText(ctx, &w.answers.PullSecret, &survey.Password{
		Message: "Pull Secret (optional)",
		Help:    `Registry credentials, as JSON with "auths" on one line. The cluster itself needs none: press Enter to skip.`,
	})
}

// askText asks until the answer in field passes the rules of the file.
func (w *wizard) askText(ctx context.Context, field *string, prompt survey.Prompt) error {
	_, err := w.ask(ctx, prompt, survey.WithValidator(func(answer any) error {
		*field = answer.(string)
		return w.answers.check()
	}))
	return err
}
