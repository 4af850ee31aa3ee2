package yamltree

import (
	"encoding/json"
	"fmt"
)

// JSON returns the node as compact JSON with sorted keys. Having no field to
// say what a scalar means, it follows YAML's own rules.
func (n *Node) JSON() (json.RawMessage, error) {
	switch n.Kind {
	case Mapping:
		entries := map[string]json.RawMessage{}
		for _, child := range n.Children {
			if entries[child.Key] != nil {
				return nil, fmt.Errorf("the key on line %d is repeated; keep one", child.Line)
			}
			var err error
			if entries[child.Key], err = child.JSON(); err != nil {
				return nil, err
			}
		}
		return json.Marshal(entries)
	case List:
		items := make([]json.RawMessage, len(n.Children))
		for i, child := range n.Children {
			var err error
			if items[i], err = child.JSON(); err != nil {
				return nil, err
			}
		}
		return json.Marshal(items)
	}

	var value any
	if n.source.Decode(&value) == nil {
		if encoded, err := json.Marshal(value); err == nil {
			return encoded, nil
		}
	}
	return nil, fmt.Errorf("the value on line %d has no JSON form; put it in quotes", n.Line)
}
