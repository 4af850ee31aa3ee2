package schema

import "reflect"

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
