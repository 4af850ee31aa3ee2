package gather

import (
	"context"
	"encoding/json"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/internal/nodeapi"
)

// ThroughNodeAPI collects each node's report and state, with no need of etcd, the API or a kubelet. It fails only if it reaches no master.
func (b *Bundle) ThroughNodeAPI(ctx context.Context, client *nodeapi.Client) error {
	listing, cancel := context.WithTimeout(ctx, 2*dialTimeout)
	defer cancel()
	peers, err := client.Peers(listing)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(4)
	for _, peer := range peers {
		group.Go(func() error {
			// A node that does not answer is noted as missed.
			if b.report(peer.Name, func(part string) (io.ReadCloser, error) { return client.Report(ctx, peer, part) }) == nil {
				if state, err := client.State(ctx, peer); err != nil {
					b.miss(peer.Name+"/state.json", err)
				} else {
					text, _ := json.MarshalIndent(state, "", "  ") // it was read from JSON
					b.write(peer.Name+"/state.json", b.scrub(string(text)))
				}
			}
			return nil
		})
	}
	return group.Wait()
}
