// Package exit ties errors to exit codes.
package exit

import "errors"

// Code is a command's exit code.
type Code int

// Scripts rely on these.
const (
	Other          Code = 1
	Config         Code = 3
	Infrastructure Code = 4
	Bootstrap      Code = 5
	Cluster        Code = 6
	Interrupted    Code = 8
)

type failure struct {
	error
	code Code
}

func (f failure) Unwrap() error { return f.error }

// Wrap gives an error this exit code, and passes nil through.
func (c Code) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return failure{err, c}
}

// WrapUnlessSet is Wrap for an error that may have a code of its own.
func (c Code) WrapUnlessSet(err error) error {
	if _, set := errors.AsType[failure](err); set {
		return err
	}
	return c.Wrap(err)
}

// CodeOf returns the code that an error was given last, or Other.
func CodeOf(err error) Code {
	if f, ok := errors.AsType[failure](err); ok {
		return f.code
	}
	return Other
}
