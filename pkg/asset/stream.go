package asset

import (
	"context"
	"fmt"
	"io"
	"io/fs"

	"github.com/installer/installer/internal/input"
)

// Write renders a large file. The same inputs must give the same bytes.
type Write func(ctx context.Context, w io.Writer) error

// Stream defines a file that is too large for memory or for the state. Its name is also its ID.
func Stream(g *Graph, name string, mode fs.FileMode, define func(*Inputs) Write) Node {
	var inputs Inputs
	write := define(&inputs)
	a := add(g, name, inputs, func(ctx context.Context, n *node) (digest, error) {
		return n.stream(mode, func(w io.Writer) error { return write(ctx, stoppable{ctx, w}) })
	})
	a.layout.files = true
	return a
}

func (n *node) stream(mode fs.FileMode, write func(io.Writer) error) (digest, error) {
	store, last := n.graph.store, n.last().Files[n.id]
	disk, err := store.digest(n.id)
	if disk == refused {
		return absent, fmt.Errorf("%s: %w; remove it", n.id, input.ErrNotFile)
	}
	if err != nil || n.frozen() && disk != absent {
		return disk, err
	}
	if err := store.dir.checkFolders(n.id); err != nil {
		return absent, err
	}
	staged, rendered := "", last.Rendered
	if disk == absent || !n.sameInputs() {
		if staged, rendered, err = store.dir.stage(mode, write); err != nil {
			return absent, err
		}
	}
	if n.frozen() && rendered != last.Used {
		return absent, fmt.Errorf("%s is gone and cannot be rendered as it was when it was used; put it back", n.id)
	}
	used := disk
	switch verdict := decide(last, disk, rendered); {
	case verdict == takeRendered || disk == absent:
		used = rendered
	case verdict == conflict:
		return absent, n.conflict([]string{n.id})
	}
	if used != disk {
		n.changes = []change{{Path: n.id, Staged: staged, Old: disk}}
	}
	if !n.frozen() {
		n.next = &record{Inputs: n.inputDigests(), Files: map[string]fileRecord{n.id: {Rendered: rendered, Used: used}}}
	}
	return used, nil
}

// stoppable ends a long write when its context does.
type stoppable struct {
	ctx context.Context
	w   io.Writer
}

func (s stoppable) Write(p []byte) (int, error) {
	if err := context.Cause(s.ctx); err != nil {
		return 0, err
	}
	return s.w.Write(p)
}
