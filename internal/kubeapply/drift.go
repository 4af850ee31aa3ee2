package kubeapply

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// fieldSet is a node of managedFields. Its keys are "f:<field>", "k:<a list item's keys>", "v:<value>" and ".".
type fieldSet map[string]fieldSet

func (s fieldSet) merge(other fieldSet) {
	for key, child := range other {
		if s[key] == nil {
			s[key] = fieldSet{}
		}
		s[key].merge(child)
	}
}

func isOurs(manager metav1.ManagedFieldsEntry) bool {
	return manager.Manager == fieldManager && manager.Operation == metav1.ManagedFieldsOperationApply
}

// wasApplied reports whether live may have come from a manifest. One that sets only a name leaves no manager.
func wasApplied(live *unstructured.Unstructured) bool {
	managers := live.GetManagedFields()
	return len(managers) == 0 || slices.ContainsFunc(managers, isOurs)
}

// changedFields returns the paths of the manifest's fields that someone changed or removed in the cluster. The API
// server takes such a field from its manager, so a value that was only normalised or defaulted does not count.
// With onlyTaken, a field counts only if another manager has it now, which leaves out those that are new in the manifest.
func changedFields(manifest, live *unstructured.Unstructured, onlyTaken bool) []string {
	ours, theirs := fieldSet{}, fieldSet{}
	for _, manager := range live.GetManagedFields() {
		var fields fieldSet
		switch {
		case manager.FieldsV1 == nil || json.Unmarshal(manager.FieldsV1.GetRawBytes(), &fields) != nil:
		case isOurs(manager):
			ours.merge(fields)
		default:
			theirs.merge(fields)
		}
	}
	want := manifest.DeepCopy()
	for _, field := range [][]string{{"apiVersion"}, {"kind"}, {"status"}, {"metadata", "name"}, {"metadata", "namespace"},
		{"metadata", "creationTimestamp"}, {"metadata", "generation"}, {"metadata", "selfLink"}} {
		unstructured.RemoveNestedField(want.Object, field...)
	}
	if manifest.GroupVersionKind().GroupKind() == secretKind {
		// The server stores stringData as data, which the applier then does not own.
		texts, _, _ := unstructured.NestedStringMap(want.Object, "stringData")
		for key, text := range texts {
			_ = unstructured.SetNestedField(want.Object, base64.StdEncoding.EncodeToString([]byte(text)), "data", key) // the server judges a malformed data
		}
		delete(want.Object, "stringData")
	}
	d := drift{onlyTaken: onlyTaken}
	d.compare("", want.Object, live.Object, ours, theirs)
	return d.paths
}

// drift collects the changed fields of one object.
type drift struct {
	onlyTaken bool
	paths     []string
}

// compare looks at one value. ours and theirs are nil where that side owns nothing at or below path.
func (d *drift) compare(path string, want, live any, ours, theirs fieldSet) {
	if holds(live, want) {
		return
	}
	switch want := want.(type) {
	case map[string]any:
		fields, _ := live.(map[string]any)
		// A set without children is a map that is owned as a whole, or one that has lost all of its fields.
		if ours != nil && len(ours) == 0 && len(theirs) == 0 && len(fields) > 0 {
			return
		}
		if theirs == nil || len(theirs) > 0 {
			for _, key := range slices.Sorted(maps.Keys(want)) {
				d.compare(path+"."+key, want[key], fields[key], ours["f:"+key], theirs["f:"+key])
			}
			return
		}
	case []any:
		if len(ours) > 0 {
			items, _ := live.([]any)
			d.compareItems(path, want, items, ours, theirs)
			return
		}
	}
	if ours == nil && (theirs != nil || !d.onlyTaken) {
		d.paths = append(d.paths, strings.TrimPrefix(path, "."))
	}
}

// compareItems looks at a list whose items have owners of their own.
func (d *drift) compareItems(path string, want, live []any, ours, theirs fieldSet) {
	for i, item := range want {
		name, keys := itemKey(item, ours, theirs)
		at := slices.IndexFunc(live, func(other any) bool { return holds(other, keys) })
		if at >= 0 {
			d.compare(fmt.Sprintf("%s[%d]", path, i), item, live[at], ours[name], theirs[name])
		} else if ours[name] == nil && !d.onlyTaken {
			d.paths = append(d.paths, fmt.Sprintf("%s[%d]", strings.TrimPrefix(path, "."), i))
		}
	}
}

// itemKey finds a list item in the sets, and returns the fields that identify it. A key that the item lacks was defaulted.
func itemKey(item any, sets ...fieldSet) (name string, keys any) {
	fields, _ := item.(map[string]any)
	for _, set := range sets {
		for _, name := range slices.Sorted(maps.Keys(set)) {
			var keys map[string]any
			if text, ok := strings.CutPrefix(name, "k:"); !ok || json.Unmarshal([]byte(text), &keys) != nil {
				continue
			}
			given := maps.Clone(keys)
			maps.DeleteFunc(given, func(key string, _ any) bool { return fields[key] == nil })
			if len(given) > 0 && holds(item, given) {
				return name, keys
			}
		}
	}
	return "", item
}

// holds reports whether live has all that want sets. The server leaves out empty values.
func holds(live, want any) bool {
	switch want := want.(type) {
	case nil:
		return true
	case map[string]any:
		fields, _ := live.(map[string]any)
		for key, value := range want {
			if !holds(fields[key], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := live.([]any)
		return len(want) == 0 || slices.EqualFunc(items, want, holds)
	}
	if live == nil {
		return want == "" || want == false || want == int64(0)
	}
	return digest(live) == digest(want) // a whole number may have been decoded as a float
}

func listFields(paths []string) string {
	const most = 5
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:most], ", "), len(paths)-most)
	}
	return strings.Join(paths, ", ")
}
