package install

import (
	"errors"

	"github.com/installer/installer/pkg/install/internal/exit"
)

// ErrInterrupted is in the chain of the error of a command that the user stopped.
var ErrInterrupted = errors.New("interrupted")

// ExitCode returns the exit code for what a command returned.
func ExitCode(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrInterrupted):
		return int(exit.Interrupted)
	}
	return int(exit.CodeOf(err))
}
