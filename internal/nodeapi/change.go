package nodeapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
)

const (
	// stagePatience covers a restart of the relay.
	stagePatience = 10 * time.Second
	// applyPatience covers a reboot of the node.
	applyPatience = 3 * time.Minute
	// pollTimeout is well above the time for which a node holds a poll.
	pollTimeout = 40 * time.Second
)

// Stage stores a revision and all that it needs on a node. What the node cannot fetch is uploaded from open.
func (c *Client) Stage(ctx context.Context, peer revision.Peer, r revision.Revision, open func(component string) (io.ReadCloser, error)) error {
	agent, err := agentFor(peer, r)
	if err != nil {
		return err
	}
	var staged revision.Staged
	err = retryUnreachable(ctx, stagePatience, func() (err error) {
		staged, err = call[revision.Staged](ctx, c.dialer(peer), http.MethodPost, revision.StagePath, bytes.NewReader(r))
		return err
	})
	if err != nil {
		return withPeerName(peer, err)
	}
	for _, name := range staged.Missing {
		component, ok := agent.Release.Component(name)
		if !ok {
			return withPeerName(peer, fmt.Errorf("the node asks for %q, which is no component of the revision", name))
		}
		if err := retryUnreachable(ctx, stagePatience, func() error { return c.upload(ctx, peer, component, open) }); err != nil {
			return withPeerName(peer, fmt.Errorf("uploading %s: %w", name, err))
		}
	}
	return nil
}

func (c *Client) upload(ctx context.Context, peer revision.Peer, component api.Component, open func(string) (io.ReadCloser, error)) error {
	content, err := open(component.Name)
	if err != nil {
		return err
	}
	defer content.Close()
	response, err := send(ctx, c.dialer(peer), http.MethodPut, revision.ComponentsPath+component.SHA256, io.NopCloser(content))
	if err != nil {
		return err
	}
	return response.Close()
}

// Apply has a node apply a staged revision, and returns when its probes have passed or it has gone back.
// The node carries on without the caller, and a second call waits for the same work.
func (c *Client) Apply(ctx context.Context, peer revision.Peer, id string, serial int64) error {
	order := revision.Order{ID: id, Serial: serial}
	attempt, err := c.attempt(ctx, peer, order)
	if err == nil && attempt.Interrupted {
		// Only once: the revision itself may be what restarts the machine.
		attempt, err = c.attempt(ctx, peer, order)
	}
	if err == nil && attempt.Failure != "" {
		err = errors.New(attempt.Failure)
	}
	return withPeerName(peer, err)
}

func (c *Client) attempt(ctx context.Context, peer revision.Peer, order revision.Order) (revision.Attempt, error) {
	body, err := json.Marshal(order)
	if err != nil {
		return revision.Attempt{}, err
	}
	ask := func(patience time.Duration, method, path string, body []byte) (attempt revision.Attempt, err error) {
		err = retryUnreachable(ctx, patience, func() (err error) {
			ctx, cancel := context.WithTimeout(ctx, pollTimeout)
			defer cancel()
			attempt, err = call[revision.Attempt](ctx, c.dialer(peer), method, path, bytes.NewReader(body))
			return err
		})
		return attempt, err
	}
	for {
		attempt, err := ask(stagePatience, http.MethodPost, revision.ApplyPath, body)
		for err == nil && !attempt.Done {
			attempt, err = ask(applyPatience, http.MethodGet, fmt.Sprintf("%s/%d", revision.ApplyPath, attempt.Number), nil)
		}
		// Otherwise the node was busy with an earlier order, which has now ended.
		if err != nil || attempt.Order == order {
			return attempt, err
		}
	}
}

// retryUnreachable repeats a request while the node is unreachable, for up to patience after the first failure.
func retryUnreachable(ctx context.Context, patience time.Duration, request func() error) error {
	err := request()
	for start := time.Now(); errors.Is(err, ErrUnreachable) && time.Since(start) < patience; err = request() {
		select {
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), err)
		case <-time.After(200 * time.Millisecond):
		}
	}
	return err
}

// Reboot ends a boot of a node, which State names. It returns before the node has gone down.
func (c *Client) Reboot(ctx context.Context, peer revision.Peer, boot string) error {
	return withPeerName(peer, retryUnreachable(ctx, stagePatience, func() error {
		response, err := send(ctx, c.dialer(peer), http.MethodPost, revision.RebootPath+boot, nil)
		if err != nil {
			return err
		}
		return response.Close()
	}))
}

// Snapshot streams a snapshot of a master's etcd, which ends in its own SHA-256.
func (c *Client) Snapshot(ctx context.Context, master revision.Peer) (io.ReadCloser, error) {
	return c.get(ctx, master, revision.SnapshotPath)
}
