package spec

import "fmt"

// object is decoded JSON. Types would drop the keys that they lack, and those are the ones to report.
type object = map[string]any

// child returns nil if there is no object under the key.
func child(parent object, key string) object {
	found, _ := parent[key].(object)
	return found
}

// children returns the objects in the list under a key.
func children(parent object, key string) (found []object) {
	list, _ := parent[key].([]any)
	for _, item := range list {
		if o, ok := item.(object); ok {
			found = append(found, o)
		}
	}
	return found
}

// lookUp follows the path of an entry of Ignition's report.
func lookUp(value any, path []any) any {
	for _, step := range path {
		switch parent := value.(type) {
		case object:
			value = parent[fmt.Sprint(step)]
		case []any:
			index, ok := step.(int)
			if !ok || index >= len(parent) {
				return nil
			}
			value = parent[index]
		default:
			return nil
		}
	}
	return value
}

// dropEmpty removes the keys that generators write with nothing beneath them, and reports whether nothing is left.
func dropEmpty(value any) bool {
	switch value := value.(type) {
	case object:
		for key, inner := range value {
			if dropEmpty(inner) {
				delete(value, key)
			}
		}
		return len(value) == 0
	case []any:
		for _, item := range value {
			dropEmpty(item)
		}
		return len(value) == 0
	}
	return value == nil
}
