package installconfig

import (
	"reflect"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
	"github.com/installer/installer/pkg/installconfig/internal/yamltree"
)

// decoder fills in a Config from the file's tree. It reports what it cannot
// read and goes on, so that the user gets all errors at once.
type decoder struct {
	*report
}

func (d decoder) value(path string, node *yamltree.Node, f *schema.Field, v reflect.Value) {
	d.lines[path] = node.Line
	if f.Type == reflect.TypeFor[Platform]() {
		node = expandPlatform(node)
	}
	if shape, remedy := shapeOf(f); node.Kind != shape {
		d.reject(path, node.Line, "%s", remedy)
		return
	}
	switch f.Kind {
	case schema.Object:
		d.object(path, node, f, allocate(v))
	case schema.List:
		d.list(path, node, f, v)
	case schema.Map:
		d.entries(path, node, f, v)
	case schema.Fragment:
		if len(node.Children) > 0 {
			v.SetBytes(d.kubelet(path, node))
		}
	default:
		if err := setScalar(allocate(v), f, node.Text); err != nil {
			d.reject(path, node.Line, "%v", err)
		}
	}
}

// shapeOf returns how the field is written, and how to say so.
func shapeOf(f *schema.Field) (yamltree.Kind, string) {
	switch {
	case f.Kind == schema.List:
		return yamltree.List, `must be a list; start each entry with "- "`
	case len(f.Fields) > 0:
		return yamltree.Mapping, "must hold keys, such as " + f.Fields[0].Name + ", indented beneath it"
	case f.Kind == schema.Object:
		return yamltree.Mapping, "takes no settings; write {}"
	case f.Kind == schema.Map || f.Kind == schema.Fragment:
		return yamltree.Mapping, "must hold key: value pairs, indented beneath it"
	case f.Kind == schema.String:
		return yamltree.Scalar, "must be text; put JSON in single quotes, and several lines in a block that starts with |"
	}
	return yamltree.Scalar, "must be a single " + string(f.Kind)
}

func (d decoder) object(path string, node *yamltree.Node, f *schema.Field, v reflect.Value) {
	var renamed []*yamltree.Node
	for _, entry := range d.withoutRepeats(path, node, f) {
		field, extra := f.Field(entry.Key), f.Extra(entry.Key)
		switch {
		case field == nil && extra == nil:
			d.unknownKey(path, entry, f)
		case entry.Empty():
		case field != nil:
			d.value(schema.Join(path, field.Name), entry, field, v.FieldByName(field.GoName))
		case extra.Current != "":
			renamed = append(renamed, entry)
		default:
			d.foreignKey(schema.Join(path, extra.Name), entry, extra)
		}
	}
	// Old keys come last, to be compared with the current ones.
	for _, entry := range renamed {
		d.renamedKey(path, entry, f, v)
	}
	d.checkRequired(path, f, v)
}

func (d decoder) checkRequired(path string, f *schema.Field, v reflect.Value) {
	for i, field := range f.Fields {
		fieldPath := schema.Join(path, field.Name)
		switch {
		case !field.Required || !v.Field(i).IsZero() || d.unread[fieldPath]:
		case field.Kind != schema.Object:
			d.reject(fieldPath, 0, "is required")
		case !d.has(fieldPath):
			d.checkRequired(fieldPath, field, v.Field(i))
		}
	}
}

func (d decoder) list(path string, node *yamltree.Node, f *schema.Field, v reflect.Value) {
	if len(node.Children) == 0 && !f.KeepEmpty {
		return
	}
	v.Set(reflect.MakeSlice(f.Type, len(node.Children), len(node.Children)))
	for i, item := range node.Children {
		if item.Empty() {
			d.reject(schema.Index(path, i), item.Line, "is empty; remove the entry")
			continue
		}
		d.value(schema.Index(path, i), item, f.Elem, v.Index(i))
	}
}

func (d decoder) entries(path string, node *yamltree.Node, f *schema.Field, v reflect.Value) {
	if len(node.Children) == 0 {
		return
	}
	v.Set(reflect.MakeMap(f.Type))
	for _, entry := range d.withoutRepeats(path, node, f) {
		value := reflect.New(f.Elem.Type).Elem()
		d.value(entryPath(path, entry.Key), entry, f.Elem, value)
		v.SetMapIndex(reflect.ValueOf(entry.Key), value)
	}
}

// withoutRepeats returns the first entry for each key, and reports the others.
// The keys of a map are data, so only there does letter case count.
func (d decoder) withoutRepeats(path string, node *yamltree.Node, f *schema.Field) []*yamltree.Node {
	var entries []*yamltree.Node
	firstLines := map[string]int{}
	for _, entry := range node.Children {
		key, keyPath := strings.ToLower(entry.Key), schema.Join(path, showKey(entry.Key))
		if f.Kind == schema.Map {
			key, keyPath = entry.Key, entryPath(path, entry.Key)
		}
		if first, repeated := firstLines[key]; repeated {
			d.reject(keyPath, entry.Line, "repeats the key on line %d; keep one", first)
			continue
		}
		firstLines[key] = entry.Line
		entries = append(entries, entry)
	}
	return entries
}

// foreignKey accepts or refuses a key that only other installers act on.
func (d decoder) foreignKey(path string, entry *yamltree.Node, extra *schema.Extra) {
	d.lines[path] = entry.Line
	given := entry.Text
	if entry.Kind == yamltree.Mapping && len(entry.Children) == 1 {
		given = entry.Children[0].Key + ": " + entry.Children[0].Text
	}
	harmless := slices.ContainsFunc(extra.Harmless, func(text string) bool { return strings.EqualFold(text, given) })
	switch {
	case harmless || entry.Kind != yamltree.Scalar && len(entry.Children) == 0:
	case len(extra.Harmless) > 0:
		d.reject(path, entry.Line, "%s is not supported: %s; write %s, or remove the key", show(given), extra.Refusal, extra.Harmless[0])
	case extra.Refusal != "":
		d.reject(path, entry.Line, "is not supported: %s", extra.Refusal)
	case extra.Notice != "":
		d.infof(path, "has no effect: %s", extra.Notice)
	}
}

// renamedKey decodes an old key into the field that replaced it.
func (d decoder) renamedKey(parent string, entry *yamltree.Node, f *schema.Field, v reflect.Value) {
	extra := f.Extra(entry.Key)
	path := schema.Join(parent, extra.Current)
	field, target := locate(f, v, extra.Current)
	if extra.Convert != nil {
		converted, err := extra.Convert(entry)
		if err != nil {
			d.reject(schema.Join(parent, extra.Name), entry.Line, "%v", err)
			return
		}
		entry = converted
	}
	if target.IsZero() {
		d.oldNames[path] = extra.Name
		d.value(path, entry, field, target)
		return
	}

	oldPath, old := schema.Join(parent, extra.Name), reflect.New(target.Type()).Elem()
	d.value(oldPath, entry, field, old)
	if !d.unread[oldPath] && !old.IsZero() && !reflect.DeepEqual(old.Interface(), target.Interface()) {
		d.reject(oldPath, entry.Line, "is another name of %s, and disagrees with it on line %d; remove one", extra.Current, d.lines[path])
	}
}

// locate returns the field and the value at a path such as
// "machineNetwork[0].cidr", making the sections on the way.
func locate(f *schema.Field, v reflect.Value, path string) (*schema.Field, reflect.Value) {
	for step := range strings.SplitSeq(path, ".") {
		name, first := strings.CutSuffix(step, "[0]")
		f = f.Field(name)
		v = allocate(v).FieldByName(f.GoName)
		if first {
			if v.Len() == 0 {
				v.Set(reflect.MakeSlice(f.Type, 1, 1))
			}
			f, v = f.Elem, v.Index(0)
		}
	}
	return f, v
}

// allocate returns what v points to, or v itself if it is no pointer.
func allocate(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Pointer && v.IsNil() {
		v.Set(reflect.New(v.Type().Elem()))
	}
	return reflect.Indirect(v)
}

// expandPlatform reads `platform: none`, and a lone `none:` with nothing after
// it, as `none: {}`.
func expandPlatform(node *yamltree.Node) *yamltree.Node {
	chosen := &yamltree.Node{Kind: yamltree.Mapping, Line: node.Line, Key: node.Text}
	if node.Kind == yamltree.Mapping && len(node.Children) == 1 && node.Children[0].Empty() {
		chosen.Line, chosen.Key = node.Children[0].Line, node.Children[0].Key
	} else if node.Kind != yamltree.Scalar {
		return node
	}
	return &yamltree.Node{Kind: yamltree.Mapping, Line: node.Line, Children: []*yamltree.Node{chosen}}
}
