// Package catchup has the sources from which a node gets a revision that it has missed.
package catchup

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/installer/installer/internal/nodeapi"
	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/configserver"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// Worker asks the config server.
type Worker struct{ configserver.Client }

// CanSpare always passes: the cluster has just done without this worker.
func (Worker) CanSpare(context.Context, string) error { return nil }

// Master asks another master's node API, since the masters' revision holds the CAs' keys.
type Master struct {
	Self    string
	Masters members.List
	Pools   func() []api.Pool

	// client and from are set by Revision, for the components that follow it.
	client *nodeapi.Client
	from   revision.Peer
}

func (m *Master) Published(context.Context) (revision.Order, error) {
	for _, pool := range m.Pools() {
		if pool.Name == api.MasterPool {
			return revision.Order{ID: pool.Revision, Serial: pool.Serial}, nil
		}
	}
	return revision.Order{}, nil
}

func (m *Master) Revision(ctx context.Context, id string) (io.ReadCloser, error) {
	if err := m.connect(); err != nil {
		return nil, err
	}
	ready := m.readyWith(ctx, id)
	if len(ready) == 0 {
		return nil, errors.New("no healthy master has revision " + id)
	}
	m.from = ready[0]
	return m.client.Revision(ctx, m.from, id)
}

func (m *Master) Component(ctx context.Context, component api.Component) (io.ReadCloser, error) {
	return m.client.Component(ctx, m.from, component)
}

// CanSpare counts only masters that have the revision, so two that return together never count on each other.
func (m *Master) CanSpare(ctx context.Context, id string) error {
	needed := min(len(m.Masters)/2+1, len(m.Masters)-1)
	if ready := len(m.readyWith(ctx, id)); ready < needed {
		return fmt.Errorf("%d other masters must be healthy with revision %s, and %d are", needed, id, ready)
	}
	return nil
}

func (m *Master) readyWith(ctx context.Context, id string) (ready []revision.Peer) {
	for _, other := range m.Masters {
		if other.Name == m.Self {
			continue
		}
		peer := revision.Peer{Name: other.Name, Address: other.Address, Master: true}
		state, err := m.client.State(ctx, peer)
		if err == nil && state.Revision == id && state.Applying == "" && state.EtcdHealthy && len(state.Faults) == 0 {
			ready = append(ready, peer)
		}
	}
	return ready
}

// connect issues a new client certificate each time, as one lasts only a day.
func (m *Master) connect() error {
	authority, err := pki.NodeAPI.Load(api.PKIDir)
	if err != nil {
		return err
	}
	var entries []string
	for _, master := range m.Masters {
		entries = append(entries, master.Address.String())
	}
	m.client, err = nodeapi.New(pki.Keys{Authorities: map[pki.Authority]pki.Pair{pki.NodeAPI: authority}}, entries)
	return err
}
