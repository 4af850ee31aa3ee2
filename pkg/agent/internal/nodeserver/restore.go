package nodeserver

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"sync"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/members"
)

// restoring keeps a rerun's request behind that of an installer that was killed.
var restoring sync.Mutex

func (s Server) restore(r *http.Request) (struct{}, error) {
	restoring.Lock()
	defer restoring.Unlock()
	number, err := strconv.ParseInt(r.PathValue("number"), 10, 64)
	if err != nil || number <= 0 {
		return struct{}{}, errors.New("a restore has a positive number")
	}
	switch ctx := context.WithoutCancel(r.Context()); revision.RestoreStep(r.PathValue("step")) {
	case revision.Prepare:
		err = s.prepareRestore(r, number)
	case revision.Stop:
		err = s.Node.StopForRestore(ctx, number)
	case revision.Start:
		err = s.Node.StartRestored(ctx, number)
	case revision.End:
		err = s.Node.EndRestore()
	default:
		err = errors.New("a restore has no such step")
	}
	return struct{}{}, err
}

func (s Server) prepareRestore(r *http.Request, number int64) error {
	var peers []revision.Peer
	if err := json.Unmarshal([]byte(r.URL.Query().Get("nodes")), &peers); err != nil {
		return err
	}
	var masters, nodes members.List
	for _, peer := range peers {
		node := host.Identity{Name: peer.Name, Address: peer.Address}
		if nodes = append(nodes, node); peer.Master {
			masters = append(masters, node)
		}
	}
	// A new master has never seen a Node, and must relay to the workers.
	if known, err := members.Load(nodesFile); err == nil && known == nil {
		if err := nodes.Save(nodesFile); err != nil {
			return err
		}
	}
	size, _ := strconv.ParseInt(r.URL.Query().Get("size"), 10, 64) // it only serves to check for room
	return s.Node.PrepareRestore(r.Context(), number, masters, r.Body, size)
}
