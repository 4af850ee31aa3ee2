package schema

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"strings"
)

// Document sets the Doc of every field beneath f from its comment in the Go
// files at the top of source.
func (f *Field) Document(source fs.FS) error {
	names, err := fs.Glob(source, "*.go")
	if err != nil {
		return err
	}
	comments := map[member]string{}
	for _, name := range names {
		text, err := fs.ReadFile(source, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments)
		if err != nil {
			return err
		}
		collectComments(file, comments)
	}
	for field := range f.All() {
		object := field.Item()
		for _, child := range object.Fields {
			child.Doc = comments[member{object.Type.Name(), child.GoName}]
		}
	}
	return nil
}

type member struct {
	typeName, fieldName string
}

func collectComments(file *ast.File, comments map[member]string) {
	for node := range ast.Preorder(file) {
		spec, ok := node.(*ast.TypeSpec)
		if !ok {
			continue
		}
		structure, ok := spec.Type.(*ast.StructType)
		if !ok {
			continue
		}
		for _, field := range structure.Fields.List {
			for _, name := range field.Names {
				comments[member{spec.Name.Name, name.Name}] = strings.Join(strings.Fields(field.Doc.Text()), " ")
			}
		}
	}
}

// TypeName names the field's kind of value, as in "list of objects".
func (f *Field) TypeName() string {
	switch {
	case f.Elem == nil:
		return string(f.Kind)
	case f.Elem.Kind == Address:
		return string(f.Kind) + " of IP addresses"
	}
	return string(f.Kind) + " of " + string(f.Elem.Kind) + "s"
}

// Description returns Doc with what the field's tags add to it.
func (f *Field) Description() string {
	text := f.Doc
	if f.Required {
		text = "Required. " + text
	}
	if len(f.Enum) > 0 {
		text += " Values: `" + strings.Join(f.Enum, "`, `") + "`."
	}
	return text
}
