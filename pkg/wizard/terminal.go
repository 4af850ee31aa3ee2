package wizard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/AlecAivazis/survey/v2"
	"github.com/AlecAivazis/survey/v2/terminal"
	"golang.org/x/term"

	"github.com/installer/installer/pkg/platform"
)

// ErrInterrupted is Ctrl-C at a prompt, which reads it as a key, so that no signal comes.
var ErrInterrupted = fmt.Errorf("stopped at a prompt: %w", context.Canceled)

// Terminal is a platform.Prompter.
type Terminal struct {
	In, Out *os.File
}

// Select implements platform.Prompter.
func (t Terminal) Select(ctx context.Context, q platform.Question, options []string) (string, error) {
	prompt := &survey.Select{Message: q.Message, Help: q.Help, Options: options}
	if slices.Contains(options, q.Default) {
		prompt.Default = q.Default
	}
	return t.ask(ctx, prompt)
}

// Input implements platform.Prompter.
func (t Terminal) Input(ctx context.Context, q platform.Question) (string, error) {
	return t.ask(ctx, &survey.Input{Message: q.Message, Help: q.Help, Default: q.Default})
}

// Password implements platform.Prompter.
func (t Terminal) Password(ctx context.Context, q platform.Question) (string, error) {
	return t.ask(ctx, &survey.Password{Message: q.Message, Help: q.Help})
}

func (t Terminal) ask(ctx context.Context, prompt survey.Prompt, options ...survey.AskOpt) (string, error) {
	fd := int(t.In.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", fmt.Errorf("asking needs a terminal: %w", err)
	}

	// A prompt cannot be cancelled, so it is abandoned when ctx ends.
	var answer string
	done := make(chan error, 1)
	go func() {
		done <- survey.AskOne(prompt, &answer, append(options, survey.WithStdio(t.In, t.Out, t.Out))...)
	}()
	select {
	case <-ctx.Done():
		cursor := terminal.Cursor{In: t.In, Out: t.Out}
		return "", errors.Join(ctx.Err(), cursor.Show(), term.Restore(fd, state))
	case err := <-done:
		if errors.Is(err, terminal.InterruptErr) {
			err = ErrInterrupted
		}
		return answer, err
	}
}
