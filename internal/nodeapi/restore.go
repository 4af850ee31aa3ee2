package nodeapi

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/installer/installer/internal/revision"
)

// KeptSnapshot streams one of the snapshots in a master's State.
func (c *Client) KeptSnapshot(ctx context.Context, master revision.Peer, name string) (io.ReadCloser, error) {
	return c.get(ctx, master, revision.SnapshotPath+"/"+name)
}

// KeepSnapshot has a master keep one from before an upgrade.
func (c *Client) KeepSnapshot(ctx context.Context, master revision.Peer) error {
	return c.post(ctx, master, revision.SnapshotPath, nil)
}

// PeersOf is Peers from one master. It is empty until that has registered.
func (c *Client) PeersOf(ctx context.Context, master revision.Peer) ([]revision.Peer, error) {
	return call[[]revision.Peer](ctx, c.dialer(master), http.MethodGet, revision.PeersPath, nil)
}

// PrepareRestore has a master make new data from a snapshot. The masters among nodes become etcd's members.
func (c *Client) PrepareRestore(ctx context.Context, master revision.Peer, number int64, nodes []revision.Peer, snapshot io.Reader, size int64) error {
	list, err := json.Marshal(nodes)
	if err != nil {
		return err
	}
	query := url.Values{"size": {fmt.Sprint(size)}, "nodes": {string(list)}}
	return c.post(ctx, master, fmt.Sprintf("%s%d/%s?%s", revision.RestorePath, number, revision.Prepare, query.Encode()), snapshot)
}

// Restore has a node take one of the later steps.
func (c *Client) Restore(ctx context.Context, peer revision.Peer, number int64, step revision.RestoreStep) error {
	return c.post(ctx, peer, fmt.Sprintf("%s%d/%s", revision.RestorePath, number, step), nil)
}
