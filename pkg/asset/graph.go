package asset

import (
	"context"
	"fmt"
	"io"
	"maps"
	"strings"
	"sync"
)

// Graph holds the assets of one run. An asset's inputs are defined before it, so there are no cycles.
type Graph struct {
	store *Store
	nodes []*node
}

// NewGraph returns an empty graph over a store. One that is only drawn needs no store.
func NewGraph(store *Store) *Graph { return &Graph{store: store} }

// Request marks assets as what the user asked for by name. Where their files
// are gone they are rendered anew; other assets get theirs back as last used.
func (g *Graph) Request(assets ...Node) {
	for _, a := range assets {
		a.base().requested = true
	}
}

// Thaw has assets generated in this run although the store is sealed.
func (g *Graph) Thaw(assets ...Node) {
	for _, a := range assets {
		a.base().thawed = true
	}
}

// Resolve generates the assets and all they depend on, each once and as many
// at a time as can be. The first failure stops the rest.
func (g *Graph) Resolve(ctx context.Context, assets ...Node) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	nodes := make([]*node, len(assets))
	for i, a := range assets {
		nodes[i] = a.base()
	}
	resolveAll(ctx, fail, nodes)
	return context.Cause(ctx)
}

func resolveAll(ctx context.Context, fail context.CancelCauseFunc, nodes []*node) {
	var group sync.WaitGroup
	for _, n := range nodes {
		group.Go(func() {
			n.once.Do(func() { n.err = n.resolve(ctx, fail) })
			if n.err != nil {
				fail(n.err)
			}
		})
	}
	group.Wait()
}

func (n *node) resolve(ctx context.Context, fail context.CancelCauseFunc) error {
	resolveAll(ctx, fail, n.inputs)
	if err := context.Cause(ctx); err != nil {
		return err
	}
	for _, input := range n.inputs {
		n.causes = sortedSet(append(n.causes, input.causes...))
	}
	return n.generate(ctx)
}

// Commit writes the files and the state of all that was resolved. Assets that
// were not resolved keep their state. The graph is spent afterwards.
func (g *Graph) Commit() error {
	next, err := g.nextState()
	if err != nil {
		return err
	}
	// This one rename is the commit: from here on, any later run completes it.
	if err := g.store.save(next); err != nil {
		return err
	}
	return g.store.applyPending()
}

func (g *Graph) nextState() (state, error) {
	next := g.store.state
	next.Assets = maps.Clone(next.Assets)
	for _, n := range g.nodes {
		if n.err != nil {
			return state{}, n.err
		}
		if n.next != nil {
			next.Assets[n.id] = *n.next
		}
		next.Pending = append(next.Pending, n.changes...)
	}
	return next, nil
}

// WriteDot draws the graph in Graphviz's language. Assets that write files are boxes.
func (g *Graph) WriteDot(w io.Writer) error {
	var dot strings.Builder
	dot.WriteString("digraph assets {\n\trankdir=LR;\n")
	for _, n := range g.nodes {
		shape := "ellipse"
		if n.layout.files {
			shape = "box"
		}
		fmt.Fprintf(&dot, "\t%q [shape=%s];\n", n.id, shape)
		for _, input := range n.inputs {
			fmt.Fprintf(&dot, "\t%q -> %q;\n", input.id, n.id)
		}
	}
	dot.WriteString("}\n")
	_, err := io.WriteString(w, dot.String())
	return err
}
