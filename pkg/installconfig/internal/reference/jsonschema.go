package reference

import (
	"encoding/json"
	"reflect"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

// definition is the part of JSON Schema, draft 7, that a config needs.
type definition struct {
	Schema      string                 `json:"$schema,omitempty"`
	Description string                 `json:"description,omitempty"`
	AllOf       []*definition          `json:"allOf,omitempty"`
	AnyOf       []*definition          `json:"anyOf,omitempty"`
	Ref         string                 `json:"$ref,omitempty"`
	Type        string                 `json:"type,omitempty"`
	Enum        []string               `json:"enum,omitempty"`
	Items       *definition            `json:"items,omitempty"`
	Required    []string               `json:"required,omitempty"`
	Properties  map[string]*definition `json:"properties,omitempty"`
	Patterns    map[string]*definition `json:"patternProperties,omitempty"`
	Additional  *bool                  `json:"additionalProperties,omitempty"`
	Definitions map[string]*definition `json:"definitions,omitempty"`
}

// JSONSchema returns the schema of root for editors. An object of the type
// choice may also be written as the name of one of its fields.
func JSONSchema(root *schema.Field, choice reflect.Type) ([]byte, error) {
	w := schemaWriter{choice: choice, definitions: map[string]*definition{}}
	top := w.object(root)
	top.Schema, top.Description = "http://json-schema.org/draft-07/schema#", root.Doc
	top.Definitions = w.definitions
	data, err := json.MarshalIndent(top, "", "  ")
	return append(data, '\n'), err
}

type schemaWriter struct {
	choice      reflect.Type
	definitions map[string]*definition
}

func (w schemaWriter) value(f *schema.Field) *definition {
	switch f.Kind {
	case schema.Object:
		w.definitions[f.Type.Name()] = w.object(f)
		ref := &definition{Ref: "#/definitions/" + f.Type.Name()}
		if f.Type == w.choice {
			return &definition{AnyOf: []*definition{ref, {Enum: f.Names()}}}
		}
		// Draft 7 ignores a description that stands beside $ref.
		return &definition{AllOf: []*definition{ref}}
	case schema.List:
		return &definition{Type: "array", Items: w.value(f.Elem)}
	case schema.Map:
		return &definition{Type: "object", Patterns: map[string]*definition{".": w.mapValue(f.Elem)}}
	case schema.Fragment:
		return &definition{Type: "object"}
	case schema.Integer, schema.Boolean:
		return &definition{Type: string(f.Kind)}
	}
	return &definition{Type: "string", Enum: f.Enum}
}

// mapValue allows what people write in tags and labels: `costCenter: 7536`.
func (w schemaWriter) mapValue(f *schema.Field) *definition {
	if f.Kind == schema.String {
		return &definition{AnyOf: []*definition{{Type: "string"}, {Type: "number"}, {Type: "boolean"}}}
	}
	return w.value(f)
}

func (w schemaWriter) object(f *schema.Field) *definition {
	object := &definition{Type: "object", Properties: map[string]*definition{}, Additional: new(false)}
	for _, child := range f.Fields {
		property := w.value(child)
		property.Description = child.Doc
		object.Properties[child.Name] = property
		if child.Required {
			object.Required = append(object.Required, child.Name)
		}
	}
	for _, extra := range f.Extras {
		if extra.Refusal == "" || len(extra.Harmless) > 0 {
			object.Properties[extra.Name] = &definition{Description: outcome(extra)}
		}
	}
	return object
}
