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

// Restore has a node take one step of a restore. Only revision.Prepare takes a snapshot.
func (c *Client) Restore(ctx context.Context, peer revision.Peer, number int64, step revision.RestoreStep, snapshot io.Reader) error {
	response, err := send(ctx, c.dialer(peer), http.MethodPost, fmt.Sprintf("%s%d/%s", revision.RestorePath, number, step), snapshot)
	if err != nil {
		return about(peer, err)
	}
	return response.Close()
}
