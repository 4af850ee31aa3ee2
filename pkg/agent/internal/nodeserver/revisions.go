package nodeserver

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/etcd"
)

const (
	// largestRevision is well above what the Secret of the pools can hold.
	largestRevision = 8 << 20
	// pollTime is shorter than any balancer's idle timeout.
	pollTime = 10 * time.Second
)

type answer interface {
	[]revision.Peer | revision.State | revision.Change | revision.Staged | revision.Attempt | []revision.Member | struct{}
}

func (s Server) guard(handle func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.fromInstaller(r) {
			http.Error(w, "this certificate may only read reports", http.StatusForbidden)
		} else if err := handle(w, r); err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		}
	})
}

func forInstallers[T answer](s Server, handle func(*http.Request) (T, error)) http.Handler {
	return s.guard(func(w http.ResponseWriter, r *http.Request) error {
		value, err := handle(r)
		if err == nil {
			_ = json.NewEncoder(w).Encode(value)
		}
		return err
	})
}

func (s Server) download(open func(name string) (io.ReadCloser, error)) http.Handler {
	return s.guard(func(w http.ResponseWriter, r *http.Request) error {
		content, err := open(r.PathValue("name"))
		if err != nil {
			return err
		}
		defer content.Close()
		_, _ = io.Copy(w, content) // the reader checks the digest
		return nil
	})
}

func (s Server) peers(r *http.Request) ([]revision.Peer, error) {
	if s.Peers == nil {
		return nil, errors.New("only a master lists nodes")
	}
	return s.Peers(r.Context(), true)
}

func (s Server) state(r *http.Request) (revision.State, error) { return s.Node.State(r.Context()) }

func readRevision(r *http.Request) (revision.Revision, error) {
	return io.ReadAll(http.MaxBytesReader(nil, r.Body, largestRevision))
}

func (s Server) plan(r *http.Request) (revision.Change, error) {
	next, err := readRevision(r)
	if err != nil {
		return revision.Change{}, err
	}
	return s.Node.Plan(r.Context(), next)
}

func (s Server) stage(r *http.Request) (revision.Staged, error) {
	next, err := readRevision(r)
	if err != nil {
		return revision.Staged{}, err
	}
	return s.Node.Stage(r.Context(), next, s.Download)
}

func (s Server) receive(r *http.Request) (struct{}, error) {
	return struct{}{}, s.Node.Receive(r.PathValue("digest"), r.Body)
}

func (s Server) order(r *http.Request) (revision.Attempt, error) {
	var order revision.Order
	if err := json.NewDecoder(io.LimitReader(r.Body, 4<<10)).Decode(&order); err != nil {
		return revision.Attempt{}, err
	}
	return s.Node.Order(r.Context(), order)
}

func (s Server) await(r *http.Request) (revision.Attempt, error) {
	number, err := strconv.ParseInt(r.PathValue("number"), 10, 64)
	if err != nil {
		return revision.Attempt{}, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), pollTime)
	defer cancel()
	return s.Node.Await(ctx, number)
}

func (s Server) reboot(r *http.Request) (struct{}, error) {
	return struct{}{}, s.Node.OrderReboot(r.Context(), r.PathValue("boot"))
}

// snapshot may fail after its first bytes. The reader then finds that the digest is wrong.
func snapshot(w http.ResponseWriter, r *http.Request) error {
	return etcd.WriteSnapshot(r.Context(), w)
}
