package manifests

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	kubectlyaml "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	kubejson "sigs.k8s.io/json"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/installer/installer/pkg/api"
)

// IsManifest reports whether a file's name is that of a manifest.
func IsManifest(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".yaml", ".yml", ".json":
		return true
	}
	return false
}

// Parse returns the objects in a YAML or JSON file, with each List taken apart.
// Its errors name the file and the line, and never quote a value.
func Parse(file api.File) ([]api.Manifest, error) {
	parse := parseYAML
	if strings.EqualFold(path.Ext(file.Path), ".json") {
		parse = parseJSON
	}
	var objects []json.RawMessage
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file.Data)
	if err == nil {
		objects, err = parse(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	manifests := make([]api.Manifest, len(objects))
	for i, object := range objects {
		manifests[i] = api.Manifest{Source: file.Path, Object: object}
	}
	return manifests, nil
}

// parseYAML reads the text twice over: as nodes, which have lines, and with
// kubectl's YAML library, so that a file means here what it means there.
func parseYAML(text []byte) ([]json.RawMessage, error) {
	nodes, values := yaml.NewDecoder(bytes.NewReader(text)), kubectlyaml.NewDecoder(bytes.NewReader(text))
	var objects []json.RawMessage
	for {
		var document yaml.Node
		if err := nodes.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, syntaxError(text, err)
		}
		root := document.Content[0]
		if err := checkKeys(root); err != nil {
			return nil, err
		}
		object, err := nextAsJSON(values)
		if err != nil {
			return nil, fmt.Errorf("line %d: this document has a key, tag or alias that JSON cannot express", root.Line)
		}
		found, err := flatten(object, root)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
}

func nextAsJSON(decoder *kubectlyaml.Decoder) ([]byte, error) {
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	text, err := kubectlyaml.Marshal(value)
	if err != nil {
		return nil, err
	}
	return kubeyaml.YAMLToJSON(text)
}

func parseJSON(text []byte) ([]json.RawMessage, error) {
	lineAt := func(offset int64) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
	if !utf8.Valid(text) {
		return nil, errors.New("not UTF-8; save it as that")
	}
	var objects []json.RawMessage
	for decoder, line, counted := json.NewDecoder(bytes.NewReader(text)), 1, int64(0); ; {
		var object json.RawMessage
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d: not valid JSON", lineAt(syntax.Offset-1))
		} else if err != nil {
			return nil, fmt.Errorf("line %d: the JSON is cut short", lineAt(int64(len(text))-1))
		}
		start := decoder.InputOffset() - int64(len(object))
		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start
		found, err := flatten(object, &yaml.Node{Line: line})
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
}

// flatten checks that an object can be applied. The node is only there to give lines.
func flatten(object json.RawMessage, node *yaml.Node) ([]json.RawMessage, error) {
	if string(object) == "null" {
		return nil, nil // an empty document
	}
	var header struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Metadata   struct {
			Name string `json:"name"`
		} `json:"metadata"`
		Items json.RawMessage `json:"items"`
	}
	var wrongType *json.UnmarshalTypeError
	switch err := kubejson.UnmarshalCaseSensitivePreserveInts(object, &header); {
	case errors.As(err, &wrongType) && wrongType.Field != "":
		return nil, fmt.Errorf("line %d: %s has the wrong type; put text in quotes", node.Line, wrongType.Field)
	case err != nil:
		return nil, fmt.Errorf("line %d: not a Kubernetes object, which has apiVersion, kind and metadata", node.Line)
	case header.APIVersion == "":
		return nil, fmt.Errorf("line %d: the object has no apiVersion", node.Line)
	case header.Kind == "":
		return nil, fmt.Errorf("line %d: the object has no kind", node.Line)
	case strings.HasSuffix(header.Kind, "List") && header.Items != nil:
		return flattenItems(header.Items, child(node, "items"))
	case header.Metadata.Name == "":
		return nil, fmt.Errorf("line %d: the object has no metadata.name", node.Line)
	}
	return []json.RawMessage{object}, nil
}

func flattenItems(list json.RawMessage, node *yaml.Node) ([]json.RawMessage, error) {
	var items, objects []json.RawMessage
	if json.Unmarshal(list, &items) != nil {
		return nil, fmt.Errorf("line %d: items is not a list", node.Line)
	}
	for i, item := range items {
		place := node
		if i < len(node.Content) {
			place = node.Content[i]
		}
		found, err := flatten(item, place)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

// child returns the value of a key, or the node itself where the key came through an alias.
func child(node *yaml.Node, key string) *yaml.Node {
	for i := 0; i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return node.Content[i+1]
		}
	}
	return node
}

// checkKeys refuses a repeated key, which is what a forgotten "---" looks like, and which would drop an object.
func checkKeys(node *yaml.Node) error {
	lines := map[string]int{}
	for i, inner := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && inner.Tag != "!!merge" {
			if first, repeated := lines[inner.Value]; repeated {
				return fmt.Errorf("line %d: this key is already set on line %d; remove one, or put --- between two objects", inner.Line, first)
			}
			lines[inner.Value] = inner.Line
		}
		if err := checkKeys(inner); err != nil {
			return err
		}
	}
	return nil
}

// syntaxError gives an error its line, which the library's own message lacks or has only roughly:
// the last line of the shortest beginning of the text that fails in the same way.
func syntaxError(text []byte, err error) error {
	lines := slices.Collect(bytes.Lines(text))
	line := 1 + sort.Search(len(lines)-1, func(n int) bool {
		decoder := yaml.NewDecoder(bytes.NewReader(slices.Concat(lines[:n+1]...)))
		for {
			if first := decoder.Decode(new(yaml.Node)); first != nil {
				return first.Error() == err.Error()
			}
		}
	})
	problem := errorPrefix.ReplaceAllString(err.Error(), "")
	// The one message that quotes the file: a password that starts with * reads as an alias.
	if strings.HasPrefix(problem, "unknown anchor") {
		problem = "a value that starts with * must be in quotes, or name an anchor"
	}
	return fmt.Errorf("line %d: %s", line, problem)
}

var errorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
