// Package manifestfile reads the objects in a manifest as kubectl does.
package manifestfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	kubejson "sigs.k8s.io/json"

	"github.com/installer/installer/internal/input"
	"github.com/installer/installer/pkg/api"
)

// maxListDepth bounds how often an object is decoded: once for each List around it.
const maxListDepth = 4

// Object is a manifest, with its place and its identity.
type Object struct {
	api.Manifest
	Header
	Line int
}

// Header is what every object has.
type Header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"metadata"`
}

// File is what one manifest holds.
type File struct {
	Path    string
	Objects []Object
	// Warnings start with their line.
	Warnings []string
}

// Manifests returns the objects of the files, in order.
func Manifests(files ...File) []api.Manifest {
	var all []api.Manifest
	for _, file := range files {
		for _, object := range file.Objects {
			all = append(all, object.Manifest)
		}
	}
	return all
}

// ReadAll reads each file, and returns what it could read along with the errors.
func ReadAll(files []api.File) ([]File, error) {
	read, errs := make([]File, len(files)), make([]error, len(files))
	for i, file := range files {
		read[i], errs[i] = Read(file)
	}
	return read, errors.Join(errs...)
}

// Read takes each List apart. Its errors name the file and the line, and never quote a value.
func Read(file api.File) (File, error) {
	f := File{Path: file.Path}
	text, err := input.Text(file.Data)
	if err == nil {
		err = f.read(text)
	}
	if err != nil {
		return File{Path: file.Path}, fmt.Errorf("%s: %w", file.Path, explain(file.Path, text, err))
	}
	return f, nil
}

func (f *File) read(text []byte) error {
	read := input.YAML
	if strings.EqualFold(path.Ext(f.Path), ".json") {
		read = input.JSON
	}
	documents, err := read(text)
	for _, document := range documents {
		if document.Warnings != nil {
			document.JSON = withoutRepeats(document.JSON)
		}
		if err := f.add(document, Header{}, 0); err != nil {
			return err
		}
		f.Warnings = append(f.Warnings, document.Warnings...)
	}
	return err
}

// add checks that a document can be applied. list is that which holds it, if any.
func (f *File) add(document input.Document, list Header, depth int) error {
	var o struct {
		Header
		Items json.RawMessage `json:"items"`
	}
	err := kubejson.UnmarshalCaseSensitivePreserveInts(document.JSON, &o)
	// The API leaves the type out of the items of a typed list.
	if kind := strings.TrimSuffix(list.Kind, "List"); err == nil && kind != "" && o.APIVersion == "" && o.Kind == "" {
		o.APIVersion, o.Kind = list.APIVersion, kind
		document.JSON, err = withType(document.JSON, o.Header)
	}
	var problem string
	var wrongType *json.UnmarshalTypeError
	switch parts := strings.Split(o.APIVersion, "/"); {
	case errors.As(err, &wrongType) && wrongType.Field != "":
		problem = strings.TrimPrefix(wrongType.Field, "Header.") + " has the wrong type; put text in quotes"
	case err != nil:
		problem = "not a Kubernetes object, which has apiVersion, kind and metadata"
	case o.APIVersion == "":
		problem = "the object has no apiVersion"
	case o.Kind == "":
		problem = "the object has no kind"
	case strings.HasPrefix(o.APIVersion, kustomizeGroup+"/"):
		return fmt.Errorf("line %d: %w", document.Line, errKustomize)
	case strings.HasSuffix(o.Kind, "List") && o.Items != nil:
		return f.addItems(document, o.Header, o.Items, depth+1)
	case len(parts) > 2 || len(parts) == 1 && o.APIVersion != "v1" || slices.Contains(parts[1:], "") || strings.ContainsAny(o.APIVersion, " \t\n"):
		problem = "apiVersion must be a group and a version, as in apps/v1, or just v1"
	case o.Metadata.Name == "":
		problem = "the object has no metadata.name"
	case helmAction.MatchString(o.Metadata.Name + "\n" + o.Metadata.Namespace):
		return fmt.Errorf("line %d: %w", document.Line, errHelm)
	default:
		f.Objects = append(f.Objects, Object{api.Manifest{Source: f.Path, Object: document.JSON}, o.Header, document.Line})
		return nil
	}
	return fmt.Errorf("line %d: %s", document.Line, problem)
}

func (f *File) addItems(document input.Document, list Header, text json.RawMessage, depth int) error {
	var items []json.RawMessage
	if depth > maxListDepth {
		return fmt.Errorf("line %d: Lists are nested more than %d deep, which is the limit", document.Line, maxListDepth)
	} else if json.Unmarshal(text, &items) != nil {
		return fmt.Errorf("line %d: items is not a list", document.Line)
	}
	for i, item := range items {
		inner := input.Document{JSON: item, Line: document.Line}
		if i < len(document.ItemLines) {
			inner.Line = document.ItemLines[i]
		}
		if string(item) == "null" {
			continue
		}
		if err := f.add(inner, list, depth); err != nil {
			return err
		}
	}
	return nil
}

// withoutRepeats keeps the last value of each key, as the agent will. Decoding into a struct would mix the values.
func withoutRepeats(text json.RawMessage) json.RawMessage {
	var value any
	_ = kubejson.UnmarshalCaseSensitivePreserveInts(text, &value) // the reader has been through it
	text, _ = json.Marshal(value)
	return text
}

func withType(object json.RawMessage, header Header) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(object, &fields); err != nil {
		return nil, err
	}
	// Text can always be encoded.
	fields["apiVersion"], _ = json.Marshal(header.APIVersion)
	fields["kind"], _ = json.Marshal(header.Kind)
	return json.Marshal(fields)
}
