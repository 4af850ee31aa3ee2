package schema

import (
	"reflect"
	"slices"
)

// Diff returns the paths at which a and b, two values of f's type, differ.
func (f *Field) Diff(path string, a, b reflect.Value) []string {
	if reflect.DeepEqual(a.Interface(), b.Interface()) {
		return nil
	}
	a, b = reflect.Indirect(a), reflect.Indirect(b)
	var paths []string
	switch {
	case f.Kind == Object && a.IsValid() && b.IsValid():
		for i, child := range f.Fields {
			paths = append(paths, child.Diff(Join(path, child.Name), a.Field(i), b.Field(i))...)
		}
	case f.Kind == List && f.Elem.Kind == Object && a.Len() == b.Len():
		for i := range a.Len() {
			paths = append(paths, f.Elem.Diff(Index(path, i), a.Index(i), b.Index(i))...)
		}
	default:
		paths = []string{path}
	}
	return paths
}

// Set returns the paths in v, a value of f's type, at which one of the wanted
// fields holds something.
func (f *Field) Set(path string, v reflect.Value, wanted []string) []string {
	if v.IsZero() || f.Elem != nil && v.Len() == 0 {
		return nil
	}
	if slices.Contains(wanted, f.Path) {
		return []string{path}
	}
	var paths []string
	for i, child := range f.Fields {
		paths = append(paths, child.Set(Join(path, child.Name), reflect.Indirect(v).Field(i), wanted)...)
	}
	if f.Kind == List {
		for i := range v.Len() {
			paths = append(paths, f.Elem.Set(Index(path, i), v.Index(i), wanted)...)
		}
	}
	return paths
}
