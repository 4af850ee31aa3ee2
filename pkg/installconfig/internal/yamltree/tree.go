// Package yamltree reads one YAML document into a plain tree: aliases and
// merges are expanded, every node keeps its line, and scalars keep their text,
// so that `no` and `0123` mean whatever their field says.
package yamltree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// Limits on the tree once its aliases are expanded.
const (
	maxNodes = 100_000
	maxText  = 4 << 20
	maxDepth = 32
)

// Kind is the shape of a Node.
type Kind int

// The shapes of a Node.
const (
	Scalar Kind = iota
	List
	Mapping
)

// Node is a value in the document.
type Node struct {
	Kind Kind
	// Line is that of the node's key, if it has one.
	Line int
	// Key is set on the children of a Mapping.
	Key string
	// Text is a Scalar's text without surrounding space, and empty for null.
	Text     string
	Children []*Node

	source *yaml.Node
}

// Empty reports whether the node is null or blank.
func (n *Node) Empty() bool {
	return n.Kind == Scalar && n.Text == ""
}

// Parse reads the only document in data. No document at all is an Empty node.
func Parse(data []byte) (*Node, error) {
	root := &Node{}
	var b builder
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, fmt.Errorf("not valid YAML: %s; check the quotes, and that it is indented with plain spaces", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		node, err := b.build(document.Content[0], 0)
		switch {
		case err != nil:
			return nil, err
		case root.Empty():
			root = node
		case !node.Empty():
			return nil, fmt.Errorf("a second document starts on line %d; remove it, or the --- before it", node.Line)
		}
	}
}

type builder struct {
	nodes, text int
}

func (b *builder) build(source *yaml.Node, depth int) (*Node, error) {
	line := source.Line
	if source.Kind == yaml.AliasNode {
		source = source.Alias
	}
	b.nodes++
	b.text += len(source.Value)
	switch {
	case depth > maxDepth:
		return nil, fmt.Errorf("line %d is nested more than %d deep; look for an alias that contains itself", line, maxDepth)
	case b.nodes > maxNodes || b.text > maxText:
		return nil, fmt.Errorf("with its aliases expanded, the file is over the limit of %d values or %d MiB", maxNodes, maxText>>20)
	case !strings.HasPrefix(source.ShortTag(), "!!") || source.ShortTag() == "!!binary":
		return nil, fmt.Errorf("line %d has a YAML tag; write the plain value, or quote it if the ! is part of it", line)
	case strings.ContainsFunc(source.Value, isControl):
		return nil, fmt.Errorf("line %d holds a control character; remove it", line)
	}

	node := &Node{Line: line, source: source}
	var err error
	switch {
	case source.Kind == yaml.MappingNode:
		node.Kind = Mapping
		node.Children, err = b.entries(source.Content, depth+1)
	case source.Kind == yaml.SequenceNode:
		node.Kind = List
		node.Children, err = b.items(source.Content, depth+1)
	case source.ShortTag() != "!!null":
		node.Text = strings.TrimSpace(source.Value)
	}
	return node, err
}

func (b *builder) items(sources []*yaml.Node, depth int) ([]*Node, error) {
	nodes := make([]*Node, len(sources))
	for i, source := range sources {
		var err error
		if nodes[i], err = b.build(source, depth); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

// entries keeps repeated keys, for the caller to report by their path.
func (b *builder) entries(pairs []*yaml.Node, depth int) ([]*Node, error) {
	nodes, err := b.items(pairs, depth)
	if err != nil {
		return nil, err
	}
	var entries, merged []*Node
	taken := map[string]bool{}
	for i := 0; i < len(nodes); i += 2 {
		key, value := nodes[i], nodes[i+1]
		switch {
		case key.Kind != Scalar:
			return nil, fmt.Errorf("line %d has a key that is not text; look for a {{ template }} that was not filled in", key.Line)
		case key.source.ShortTag() != "!!merge":
			value.Key, value.Line = key.source.Value, key.Line
			taken[value.Key] = true
			entries = append(entries, value)
		case value.Kind == List:
			merged = append(merged, value.Children...)
		default:
			merged = append(merged, value)
		}
	}
	for _, mapping := range merged {
		if mapping.Kind != Mapping {
			return nil, fmt.Errorf("line %d merges something that is not a mapping", mapping.Line)
		}
		for _, entry := range mapping.Children {
			if !taken[entry.Key] {
				entries = append(entries, entry)
			}
		}
		for _, entry := range mapping.Children {
			taken[entry.Key] = true
		}
	}
	return entries, nil
}

// isControl reports whether r could not be written back as YAML text.
func isControl(r rune) bool {
	return r == 0xfffe || r == 0xffff || unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t'
}
