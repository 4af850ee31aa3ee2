package nodeapi

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/installer/installer/internal/revision"
)

// KeptSnapshot streams one of the snapshots in a master's State.
func (c *Client) KeptSnapshot(ctx context.Context, master revision.Peer, name string) (io.ReadCloser, error) {
	body, err := send(ctx, c.dialer(master), http.MethodGet, revision.SnapshotPath+"/"+name, nil)
	return body, about(master, err)
}

// PrepareRestore has a master make new data from a snapshot.
func (c *Client) PrepareRestore(ctx context.Context, master revision.Peer, number int64, snapshot io.Reader, size int64) error {
	return c.post(ctx, master, fmt.Sprintf("%s%d/%s?size=%d", revision.RestorePath, number, revision.Prepare, size), snapshot)
}

// Restore has a node take one of the later steps.
func (c *Client) Restore(ctx context.Context, peer revision.Peer, number int64, step revision.RestoreStep) error {
	return c.post(ctx, peer, fmt.Sprintf("%s%d/%s", revision.RestorePath, number, step), nil)
}

func (c *Client) post(ctx context.Context, peer revision.Peer, path string, body io.Reader) error {
	response, err := send(ctx, c.dialer(peer), http.MethodPost, path, body)
	if err != nil {
		return about(peer, err)
	}
	return response.Close()
}
