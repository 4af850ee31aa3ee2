package nodeserver

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"

	"github.com/installer/installer/internal/revision"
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
		size, _ := strconv.ParseInt(r.URL.Query().Get("size"), 10, 64) // it only serves to check for room
		err = s.Node.PrepareRestore(r.Context(), number, r.Body, size)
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
