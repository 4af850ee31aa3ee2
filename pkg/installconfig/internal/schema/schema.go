// Package schema describes a tree of Go structs as a tree of fields. Reading,
// comparing and documenting a config all follow this one description.
package schema

import (
	"encoding/json"
	"fmt"
	"iter"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/installconfig/internal/yamltree"
)

// Kind is the kind of value that a field takes, in the words of the reference.
type Kind string

// The kinds of value.
const (
	Object   Kind = "object"
	List     Kind = "list"
	Map      Kind = "map"
	String   Kind = "string"
	Integer  Kind = "integer"
	Boolean  Kind = "boolean"
	CIDR     Kind = "CIDR"
	Address  Kind = "IP address"
	Fragment Kind = "free-form object"
)

// Field describes one key of the file, or the elements of a List or Map.
type Field struct {
	Name string
	// Path leads to the field from the root, without list indexes.
	Path string
	Kind Kind
	// Type is the Go type, without its pointer.
	Type reflect.Type
	// GoName is the field's name in its struct.
	GoName   string
	Required bool
	// KeepEmpty is set where an empty list differs from an absent one.
	KeepEmpty bool
	Enum      []string

	Elem   *Field   // of a List or Map
	Fields []*Field // of an Object
	Extras []Extra  // of an Object

	// Doc is empty until Document fills it in.
	Doc string
}

// Extra is a key that files may hold although it has no field. It is an old
// name, or it is harmless, or it is refused.
type Extra struct {
	Name string

	// Current is the path, from the same object, of the field that replaced it.
	Current string
	// Convert turns the old value into the current one, if they differ.
	Convert func(*yamltree.Node) (*yamltree.Node, error)

	// Notice says why the key has no effect.
	Notice string
	// Refusal says why the key is refused, unless its value is one of Harmless.
	// A mapping with one key is written there as "key: value".
	Refusal  string
	Harmless []string
}

// Of describes t from its json, enum and schema tags.
func Of(t reflect.Type, extras map[reflect.Type][]Extra) *Field {
	return describe(&Field{}, t, extras)
}

func describe(f *Field, t reflect.Type, extras map[reflect.Type][]Extra) *Field {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	f.Type, f.Kind = t, kindOf(t)
	switch f.Kind {
	case List, Map:
		f.Elem = describe(&Field{Path: f.Path, Enum: f.Enum}, t.Elem(), extras)
	case Object:
		f.Extras = extras[t]
		for member := range t.Fields() {
			name, option, _ := strings.Cut(member.Tag.Get("json"), ",")
			f.Fields = append(f.Fields, describe(&Field{
				Name:      name,
				Path:      Join(f.Path, name),
				GoName:    member.Name,
				Required:  member.Tag.Get("schema") == "required",
				KeepEmpty: option == "omitzero",
				Enum:      strings.FieldsFunc(member.Tag.Get("enum"), func(r rune) bool { return r == ',' }),
			}, member.Type, extras))
		}
	}
	return f
}

func kindOf(t reflect.Type) Kind {
	switch t {
	case reflect.TypeFor[netip.Prefix]():
		return CIDR
	case reflect.TypeFor[netip.Addr]():
		return Address
	case reflect.TypeFor[json.RawMessage]():
		return Fragment
	}
	switch t.Kind() {
	case reflect.Struct:
		return Object
	case reflect.Slice:
		return List
	case reflect.Map:
		return Map
	case reflect.String:
		return String
	case reflect.Int:
		return Integer
	case reflect.Bool:
		return Boolean
	}
	panic("schema: no kind for " + t.String())
}

// Item returns the description of a list's elements, or else f itself.
func (f *Field) Item() *Field {
	if f.Kind == List {
		return f.Elem
	}
	return f
}

// Field returns the field of that name in any letter case, or nil.
func (f *Field) Field(name string) *Field {
	for _, child := range f.Item().Fields {
		if strings.EqualFold(child.Name, name) {
			return child
		}
	}
	return nil
}

// Extra returns the extra key of that name in any letter case, or nil.
func (f *Field) Extra(name string) *Extra {
	i := slices.IndexFunc(f.Extras, func(e Extra) bool { return strings.EqualFold(e.Name, name) })
	if i < 0 {
		return nil
	}
	return &f.Extras[i]
}

// Names returns the names of the fields directly beneath f.
func (f *Field) Names() []string {
	var names []string
	for _, child := range f.Item().Fields {
		names = append(names, child.Name)
	}
	return names
}

// All yields f and every field beneath it, parents first.
func (f *Field) All() iter.Seq[*Field] {
	return func(yield func(*Field) bool) {
		if !yield(f) {
			return
		}
		for _, child := range f.Item().Fields {
			for field := range child.All() {
				if !yield(field) {
					return
				}
			}
		}
	}
}

// Join returns the path of a key beneath parent.
func Join(parent, key string) string {
	if parent == "" {
		return key
	}
	return parent + "." + key
}

// Index returns the path of an element of the list at parent.
func Index(parent string, i int) string {
	return fmt.Sprintf("%s[%d]", parent, i)
}
