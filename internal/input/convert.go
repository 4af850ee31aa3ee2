package input

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

var errNotJSON = errors.New("this document has a key, tag or alias that JSON cannot express")

// converter turns one file's YAML nodes into values for JSON. An alias shares its anchor's value, so
// an expansion past the limit is refused before it takes any memory.
type converter struct {
	// anchors holds nil for a node that is still being converted.
	anchors   map[*yaml.Node]*converted
	expansion int
	warnings  []string
}

type converted struct {
	value any
	// size is what the value counts for in an alias, and height is how deep it nests.
	size, height int
}

func (c *converted) include(inner converted) {
	c.size, c.height = c.size+inner.size, max(c.height, inner.height+1)
}

func (c *converter) convert(node *yaml.Node, depth int) (result converted, err error) {
	if depth > maxDepth {
		return result, tooDeep(node.Line)
	}
	if node.Anchor != "" {
		c.anchors[node] = nil
	}
	result.size = len(node.Value) + valueCost
	switch node.Kind {
	case yaml.AliasNode:
		return c.alias(node, depth)
	case yaml.MappingNode:
		err = c.mapping(node, depth, &result)
	case yaml.SequenceNode:
		err = c.sequence(node, depth, &result)
	default:
		result.value, err = scalar(node)
	}
	if node.Anchor != "" {
		c.anchors[node] = new(result)
	}
	return result, err
}

func (c *converter) alias(node *yaml.Node, depth int) (converted, error) {
	anchor := c.anchors[node.Alias]
	if anchor == nil {
		return converted{}, errNotJSON
	}
	if c.expansion += anchor.size; c.expansion > maxExpansion {
		return converted{}, fmt.Errorf("line %d: the aliases expand to more than %d MiB, which is the limit", node.Line, maxExpansion>>20)
	}
	if depth+anchor.height > maxDepth {
		return converted{}, tooDeep(node.Line)
	}
	return *anchor, nil
}

func (c *converter) sequence(node *yaml.Node, depth int, result *converted) error {
	items := make([]any, len(node.Content))
	for i, inner := range node.Content {
		item, err := c.convert(inner, depth+1)
		if err != nil {
			return err
		}
		items[i] = item.value
		result.include(item)
	}
	result.value = items
	return nil
}

func (c *converter) mapping(node *yaml.Node, depth int, result *converted) error {
	entries, firsts := map[string]any{}, map[string]*yaml.Node{}
	result.value = entries
	for pair := range slices.Chunk(node.Content, 2) {
		key, err := c.convert(pair[0], depth+1)
		if err != nil {
			return err
		}
		value, err := c.convert(pair[1], depth+1)
		if err != nil {
			return err
		}
		result.include(key)
		result.include(value)
		if pair[0].Tag == "!!merge" {
			if err := merge(entries, value.value); err != nil {
				return err
			}
			continue
		}
		name, err := keyName(key.value)
		if err != nil {
			return err
		}
		switch first := firsts[name]; {
		case first == nil:
		case first.Value == pair[0].Value:
			// This is what a forgotten "---" looks like, and it would drop a whole object.
			return fmt.Errorf("line %d: this key is already set on line %d; remove one, or put --- between two objects", pair[0].Line, first.Line)
		default:
			c.warnings = append(c.warnings, fmt.Sprintf("line %d: YAML reads this key as the one on line %d, whose value is lost; put both in quotes", pair[0].Line, first.Line))
		}
		firsts[name], entries[name] = pair[0], value.value
	}
	return nil
}

// merge follows kubectl: merged entries replace those above them, and of several mappings the first wins.
func merge(entries map[string]any, merged any) error {
	mappings, several := merged.([]any)
	if !several {
		mappings = []any{merged}
	}
	for _, item := range slices.Backward(mappings) {
		mapping, ok := item.(map[string]any)
		if !ok {
			return errNotJSON
		}
		maps.Copy(entries, mapping)
	}
	return nil
}

func keyName(key any) (string, error) {
	switch key := key.(type) {
	case string:
		return key, nil
	case bool, int, int64:
		return fmt.Sprint(key), nil
	case float64:
		return strconv.FormatFloat(key, 'g', -1, 32), nil
	}
	return "", errNotJSON
}

// booleans are those of YAML 1.1, which kubectl reads.
var booleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

func scalar(node *yaml.Node) (value any, err error) {
	if truth, ok := booleans[node.Value]; ok && (node.Style == 0 || node.Tag == "!!bool") {
		return truth, nil
	}
	switch node.Tag {
	case "!!null", "!!bool", "!!int", "!!float", "!!binary":
		if node.Decode(&value) != nil {
			return nil, errNotJSON
		}
		return value, nil
	}
	return node.Value, nil
}
