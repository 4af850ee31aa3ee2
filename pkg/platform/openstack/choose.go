package openstack

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// choose finds the one thing that has a name, or lists the choices.
func choose[T any](field, kind, name string, all []T, nameOf func(T) string) (T, error) {
	var (
		names []string
		found []T
		none  T
	)
	for _, candidate := range all {
		names = append(names, nameOf(candidate))
		if nameOf(candidate) == name {
			found = append(found, candidate)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return none, fmt.Errorf("%s: %d %ss are called %q; rename or remove all but one", field, len(found), kind, name)
	case len(all) == 0:
		return none, fmt.Errorf("%s: there is no %s %q, nor any other", field, kind, name)
	}
	return none, fmt.Errorf("%s: there is no %s %q; choose one of %s", field, kind, name, strings.Join(names, ", "))
}

// findings says each thing once, however many machines of a pool it is true of.
type findings []error

func (f *findings) add(err error) {
	if err != nil && !slices.ContainsFunc(*f, func(known error) bool { return known.Error() == err.Error() }) {
		*f = append(*f, err)
	}
}

func (f findings) err() error { return errors.Join(f...) }
