// Package asset generates values and files that depend on each other, keeps
// them in a directory, and lets the user's edits to the files win.
//
// A Graph serves one run. Resolving an asset changes nothing that the user
// sees; Commit then writes all that was resolved, or none of it.
package asset

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/installer/installer/pkg/api"
)

// Node is an asset of any type.
type Node interface{ base() *node }

// Asset is a step of a Graph that yields a T. T must survive a trip through JSON.
type Asset[T any] struct {
	node
	value T
}

// Inputs collects the dependencies of the asset that is being defined.
type Inputs struct{ nodes []*node }

// In makes a one of the inputs. The value is there by the time the dependent asset is generated.
func (a *Asset[T]) In(inputs *Inputs) *T {
	inputs.nodes = append(inputs.nodes, &a.node)
	return &a.value
}

// Value returns what the asset was resolved to.
func (a *Asset[T]) Value() T { return a.value }

// Generate makes a value.
type Generate[T any] func() (T, error)

// Look makes a value from the world outside the graph. Earlier is the zero T on the first run.
type Look[T any] func(ctx context.Context, earlier T) (T, error)

// Derive defines a pure function of its inputs, which is computed on every run and never stored.
func Derive[T any](g *Graph, id string, define func(*Inputs) Generate[T]) *Asset[T] {
	var inputs Inputs
	generate := define(&inputs)
	return add(g, id, inputs, func(context.Context, *node) (T, error) { return generate() })
}

// Keep defines a value that comes out differently each time, such as a key.
// It is made once, and again only when its inputs change.
func Keep[T any](g *Graph, id string, define func(*Inputs) Generate[T]) *Asset[T] {
	var inputs Inputs
	generate := define(&inputs)
	return add(g, id, inputs, func(_ context.Context, n *node) (T, error) {
		if n.frozen() || n.sameInputs() {
			return Recall[T](g.store, id)
		}
		value, err := generate()
		if err != nil {
			return value, err
		}
		return value, keep(n, value)
	})
}

// Observe defines a value that enters the graph from outside. It is looked up on every run until the store is sealed.
func Observe[T any](g *Graph, id string, define func(*Inputs) Look[T]) *Asset[T] {
	var inputs Inputs
	look := define(&inputs)
	return add(g, id, inputs, func(ctx context.Context, n *node) (T, error) {
		earlier, err := Recall[T](g.store, id)
		if err != nil || n.frozen() {
			return earlier, err
		}
		before := digestValue(earlier)
		value, err := look(ctx, earlier)
		if err != nil {
			return value, err
		}
		if digestValue(value) != before {
			n.causes = append(n.causes, id)
		}
		return value, keep(n, value)
	})
}

func keep[T any](n *node, value T) error {
	encoded, err := json.Marshal(value)
	n.next = &record{Inputs: n.inputDigests(), Value: encoded}
	return err
}

func add[T any](g *Graph, id string, inputs Inputs, generate func(context.Context, *node) (T, error)) *Asset[T] {
	a := &Asset[T]{node: node{graph: g, id: id, inputs: inputs.nodes}}
	a.generate = func(ctx context.Context) (err error) {
		a.value, err = generate(ctx, &a.node)
		a.digest = digestValue(a.value)
		return err
	}
	g.nodes = append(g.nodes, &a.node)
	return a
}

// node is the part of an asset that does not depend on its type.
type node struct {
	graph    *Graph
	id       string
	inputs   []*node
	layout   Layout
	generate func(context.Context) error

	requested bool
	thawed    bool
	once      sync.Once
	err       error
	digest    digest
	// causes names the files and observed values, here or upstream, that changed since the last run.
	causes []string
	// next and changes are what Commit stores and does for this asset.
	next    *record
	changes []change
}

func (n *node) base() *node { return n }

func (n *node) last() record { return n.graph.store.state.Assets[n.id] }

func (n *node) frozen() bool { return !n.thawed && n.graph.store.Sealed() && n.graph.store.Has(n.id) }

func (n *node) sameInputs() bool {
	return n.graph.store.Has(n.id) && maps.Equal(n.last().Inputs, n.inputDigests())
}

func (n *node) inputDigests() map[string]digest {
	digests := map[string]digest{}
	for _, input := range n.inputs {
		digests[input.id] = input.digest
	}
	return digests
}

// changedInputs names what differs from when the asset was last generated, as near to the source as is known.
func (n *node) changedInputs() []string {
	var names []string
	for _, input := range n.inputs {
		switch {
		case n.last().Inputs[input.id] == input.digest:
		case len(input.causes) > 0:
			names = append(names, input.causes...)
		default:
			names = append(names, input.id)
		}
	}
	return sortedSet(names)
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

// digest is a SHA-256 sum in hexadecimal.
type digest string

// absent is the digest of a file that is not there.
const absent digest = ""

func digestOf(data []byte) digest {
	sum := sha256.Sum256(data)
	return digest(hex.EncodeToString(sum[:]))
}

func digestValue[T any](value T) digest {
	if files, ok := any(value).([]api.File); ok && len(files) > 0 {
		return digestFiles(files)
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // an asset of a type that JSON cannot hold
	}
	return digestOf(encoded)
}
