package gcprig

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Object is a resource, a request or a reply. Its schema comes from a discovery document, at run time.
type Object map[string]any

func parse(format string, args ...any) (o Object) {
	if err := json.Unmarshal(fmt.Appendf(nil, format, args...), &o); err != nil {
		panic(err)
	}
	return o
}

// plain returns a deep copy that has only the types of decoded JSON.
func plain(value any) Object {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return parse("%s", data)
}

func asObject(value any) Object {
	if o, ok := value.(Object); ok {
		return o
	}
	o, _ := value.(map[string]any)
	return o
}

// at follows a path such as "tags.items". It takes the first item of a list on the way.
func (o Object) at(path string) (value any) {
	value = o
	for name := range strings.SplitSeq(path, ".") {
		if list, ok := value.([]any); ok && len(list) > 0 {
			value = list[0]
		}
		value = asObject(value)[name]
	}
	return value
}

// Text returns the value at a path as text, which is empty if there is none.
func (o Object) Text(path string) string {
	if value := o.at(path); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

func (o Object) number(path string) int {
	n, _ := o.at(path).(float64)
	return int(n)
}

// Objects returns the list at a path.
func (o Object) Objects(path string) (all []Object) {
	list, _ := o.at(path).([]any)
	for _, item := range list {
		all = append(all, asObject(item))
	}
	return all
}

// Texts returns the list at a path.
func (o Object) Texts(path string) (all []string) {
	list, _ := o.at(path).([]any)
	for _, item := range list {
		all = append(all, fmt.Sprint(item))
	}
	return all
}

// MetadataValue returns an entry of an instance's metadata.
func (o Object) MetadataValue(key string) string {
	for _, item := range o.Objects("metadata.items") {
		if item.Text("key") == key {
			return item.Text("value")
		}
	}
	return ""
}

// eachText replaces every string in a value.
func eachText(value any, replace func(string) string) any {
	switch v := value.(type) {
	case string:
		return replace(v)
	case []any:
		for n := range v {
			v[n] = eachText(v[n], replace)
		}
	default:
		for key, item := range asObject(v) {
			asObject(v)[key] = eachText(item, replace)
		}
	}
	return value
}
