package install

import "errors"

// ErrInterrupted is in the chain of the error of a command that the user stopped.
var ErrInterrupted = errors.New("interrupted")

type exitCode int

// Scripts rely on these.
const (
	exitOther          exitCode = 1
	exitConfig         exitCode = 3
	exitInfrastructure exitCode = 4
	exitBootstrap      exitCode = 5
	exitCluster        exitCode = 6
	exitInterrupted    exitCode = 8
)

type failure struct {
	error
	code exitCode
}

func (f failure) Unwrap() error { return f.error }

// wrap gives an error this exit code, and passes nil through.
func (c exitCode) wrap(err error) error {
	if err == nil {
		return nil
	}
	return failure{err, c}
}

// ExitCode returns the exit code for what a command returned.
func ExitCode(err error) int {
	if err == nil {
		return 0
	}
	if errors.Is(err, ErrInterrupted) {
		return int(exitInterrupted)
	}
	if f, ok := errors.AsType[failure](err); ok {
		return int(f.code)
	}
	return int(exitOther)
}
