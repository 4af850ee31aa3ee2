package converge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/api"
)

const followPeriod = 30 * time.Second

// Source is where a node gets the revision that it has missed.
type Source interface {
	// Published names the revision that the node's pool should have.
	Published(context.Context) (revision.Order, error)
	Revision(ctx context.Context, id string) (io.ReadCloser, error)
	Component(context.Context, api.Component) (io.ReadCloser, error)
	// CanSpare fails while the cluster cannot do without this node.
	CanSpare(ctx context.Context, id string) error
}

// Follow has a node take its pool's published revision when it has missed a change, until ctx ends.
func (n Node) Follow(ctx context.Context, source Source) error {
	var logged string
	for {
		pause := followPeriod
		if err := n.catchUp(ctx, source); err != nil && ctx.Err() == nil {
			if err.Error() != logged {
				n.Log.Infof("Comparing with the published revision: %v", err)
				pause = followPeriod / 10
			}
			logged = err.Error()
		}
		if !loop.Sleep(ctx, pause) {
			return context.Cause(ctx)
		}
	}
}

// behind reports whether a published revision is newer than all that the node was told, and not one that it went back from.
func (r record) behind(published revision.Order) bool {
	rejected := r.Attempt.ID == published.ID && r.Attempt.Failure != "" && !r.Attempt.Interrupted
	return published.ID != "" && published.Serial > r.Serial && !rejected && !r.applying()
}

func (n Node) catchUp(ctx context.Context, source Source) error {
	published, err := source.Published(ctx)
	if err != nil {
		return err
	}
	r, err := n.record()
	if err != nil || !r.behind(published) {
		return err
	}
	if published.ID != r.Current {
		next, err := opener(func() (io.ReadCloser, error) { return source.Revision(ctx, published.ID) }).bytes()
		if err != nil {
			return err
		}
		staged, err := n.Stage(ctx, next, source.Component)
		if err != nil {
			return err
		} else if staged.Missing != nil {
			return fmt.Errorf("the masters did not give %v", staged.Missing)
		}
		awaitBoot(ctx)
		if err := source.CanSpare(ctx, published.ID); err != nil {
			return err
		}
	}
	_, err = n.orderIf(ctx, published, func(r record) bool { return r.behind(published) })
	return err
}

// OpenRevision reads a revision that the node has, for a master that has missed it.
func (n Node) OpenRevision(id string) (io.ReadCloser, error) {
	text, err := n.load(id)
	return io.NopCloser(bytes.NewReader(text)), err
}

// OpenComponent likewise reads a component of the current revision, as it is stored.
func (n Node) OpenComponent(digest string) (io.ReadCloser, error) {
	r, err := n.record()
	if err != nil {
		return nil, err
	}
	current, err := n.loadLayout(r.Current)
	if err != nil {
		return nil, err
	}
	for _, c := range revision.Components(current.agent) {
		if name, ok := n.Store().Find(c); ok && c.SHA256 == digest {
			return os.Open(name)
		}
	}
	return nil, errors.New("the current revision has no such component")
}

// awaitBoot gives the agent a while to start its last unit, so that the probes have a working node to compare with.
func awaitBoot(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, followPeriod/2)
	defer cancel()
	for {
		if states, err := show(ctx, proxyUnit); err != nil || states[proxyUnit].started() || !loop.Sleep(ctx, 200*time.Millisecond) {
			return
		}
	}
}

// Announce keeps api.RevisionAnnotation and revision.RebootAnnotation on the Node, until ctx ends.
func (n Node) Announce(ctx context.Context, client kube.Client, name string) error {
	changed := make(chan struct{}, 1)
	go func() {
		for last := (time.Time{}); loop.Sleep(ctx, 200*time.Millisecond); {
			if info, err := os.Stat(n.path(recordFile)); err == nil && !info.ModTime().Equal(last) && len(changed) == 0 {
				last = info.ModTime()
				changed <- struct{}{}
			}
		}
	}()
	// The period is for a Node that was deleted and has registered again.
	return loop.Keep(ctx, n.Log, "Putting the revision on the Node", followPeriod, changed, func(ctx context.Context) error {
		r, err := n.record()
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{ResourceVersion: "0"})
		needed, mark := n.rebootNeeded(ctx), "null"
		if err != nil || node.Annotations[api.RevisionAnnotation] == r.Current && metav1.HasAnnotation(node.ObjectMeta, revision.RebootAnnotation) == needed {
			return err
		}
		if needed {
			mark = `""`
		}
		patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q, %q: %s}}}`, api.RevisionAnnotation, r.Current, revision.RebootAnnotation, mark)
		_, err = client.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}
