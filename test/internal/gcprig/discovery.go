package gcprig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// document is one of Google's discovery documents.
type document struct {
	Name, ServicePath string
	Parameters        map[string]schema
	Schemas           map[string]schema
	collection
}

type collection struct {
	Resources map[string]collection
	Methods   map[string]method
}

type method struct {
	ID, Path, FlatPath, HTTPMethod string
	Parameters                     map[string]schema
	Request, Response              *schema
	document                       *document
	segments                       []string
}

type schema struct {
	Ref                             string `json:"$ref"`
	Type, Format, Pattern, Location string
	Required                        bool
	Enum                            []string
	Properties                      map[string]schema
	Items, AdditionalProperties     *schema
}

// methods has those of each API by its name. hack/setup.sh gcp fetches the documents.
var methods = sync.OnceValues(func() (map[string][]method, error) {
	all := map[string][]method{}
	for _, name := range []string{"cloudresourcemanager", "compute", "dns", "iam", "serviceusage", "storage", "sts"} {
		data, err := os.ReadFile(filepath.Join("../../bin/tools/google", name+"-api.json"))
		if err != nil {
			return nil, err
		}
		d := new(document)
		if err := json.Unmarshal(data, d); err != nil {
			return nil, err
		}
		all[name] = d.methodsOf(d.collection)
	}
	return all, nil
})

func (d *document) methodsOf(c collection) (all []method) {
	for _, m := range c.Methods {
		// All APIs share one host here, so every path starts with the name of its own.
		path := d.Name + "/" + strings.TrimPrefix(d.ServicePath+cmp.Or(m.FlatPath, m.Path), d.Name+"/")
		m.document, m.segments = d, strings.Split(path, "/")
		all = append(all, m)
	}
	for _, inner := range c.Resources {
		all = append(all, d.methodsOf(inner)...)
	}
	return all
}

// route finds the method whose path has the most in common with an escaped one.
func route(all []method, verb, path string) (best method, parameters url.Values) {
	given, most := strings.Split(path, "/"), -1
	for _, m := range all {
		if m.HTTPMethod != verb || len(m.segments) != len(given) {
			continue
		}
		if found, literal := m.match(given); literal > most {
			best, parameters, most = m, found, literal
		}
	}
	return best, parameters
}

func (m method) match(given []string) (parameters url.Values, literal int) {
	parameters = url.Values{}
	for n, segment := range m.segments {
		name, suffix, variable := strings.Cut(strings.TrimPrefix(segment, "{"), "}")
		value, ends := strings.CutSuffix(given[n], suffix)
		switch {
		case !variable && segment == given[n]:
			literal += len(segment)
		case variable && ends:
			value, _ = url.PathUnescape(value)
			parameters.Set(name, value)
			literal += len(suffix)
		default:
			return nil, -1
		}
	}
	return parameters, literal
}

func (m method) checkParameters(inPath, query url.Values) error {
	for name, values := range query {
		p, known := m.Parameters[name]
		if !known {
			p, known = m.document.Parameters[name]
		}
		if !known || p.Location != "query" {
			return fmt.Errorf("there is no parameter %s", name)
		}
		if err := p.checkText(name, values[0]); err != nil {
			return err
		}
	}
	for name, p := range m.Parameters {
		if p.Required && p.Location == "query" && !query.Has(name) {
			return fmt.Errorf("the parameter %s is required", name)
		}
		if err := p.checkText(name, inPath.Get(name)); err != nil && inPath.Has(name) {
			return err
		}
	}
	return nil
}

func (s schema) checkText(where, text string) error {
	if s.Enum != nil && !slices.Contains(s.Enum, text) {
		return fmt.Errorf("%s: %q is not among %v", where, text, s.Enum)
	}
	if s.Pattern != "" && !regexp.MustCompile("^(?:"+s.Pattern+")$").MatchString(text) {
		return fmt.Errorf("%s: %q does not match %s", where, text, s.Pattern)
	}
	return nil
}

// conform checks a value, and returns it as Google would give it back: without empty fields, and with long numbers as text.
func (d *document) conform(s schema, where string, value any) (any, error) {
	if s.Ref != "" {
		s = d.Schemas[s.Ref]
	}
	switch v := value.(type) {
	case nil:
		return nil, nil
	case map[string]any:
		if s.Type == "object" {
			return d.conformObject(s, where, v)
		}
	case []any:
		if s.Type == "array" {
			return d.conformList(s, where, v)
		}
	case string:
		if n, err := strconv.Atoi(v); s.Type == "integer" && err == nil {
			return float64(n), nil
		} else if s.Type == "string" && v == "" {
			return nil, nil
		} else if s.Type == "string" {
			return v, s.checkText(where, v)
		}
	case float64:
		if strings.HasSuffix(s.Format, "int64") {
			return strconv.Itoa(int(v)), nil
		} else if s.Type == "integer" || s.Type == "number" {
			return v, nil
		}
	case bool:
		if s.Type == "boolean" {
			return v, nil
		}
	}
	if s.Type == "any" {
		return value, nil
	}
	return nil, fmt.Errorf("%s: %v is no %s", where, value, s.Type)
}

func (d *document) conformObject(s schema, where string, o map[string]any) (_ any, err error) {
	for name, value := range o {
		field, known := s.Properties[name]
		switch {
		case where+"."+name == "the request.nats[].initialNatIps":
			// The provider sends this field of its own for every NAT, so Google must pass over it.
			delete(o, name)
			continue
		case s.AdditionalProperties != nil && value == "":
			continue
		case s.AdditionalProperties != nil:
			field = *s.AdditionalProperties
		case !known && value != nil:
			return nil, fmt.Errorf("%s has no field %s", where, name)
		}
		if o[name], err = d.conform(field, where+"."+name, value); err != nil {
			return nil, err
		} else if o[name] == nil {
			delete(o, name)
		}
	}
	return o, nil
}

func (d *document) conformList(s schema, where string, list []any) (_ any, err error) {
	for n := range list {
		if list[n], err = d.conform(*s.Items, where+"[]", list[n]); err != nil {
			return nil, err
		}
	}
	if list = slices.DeleteFunc(list, func(item any) bool { return item == nil }); len(list) == 0 {
		return nil, nil
	}
	return list, nil
}
