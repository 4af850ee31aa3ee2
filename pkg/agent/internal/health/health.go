// Package health is the check that every node's agent serves, and that the reporting master asks.
package health

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"syscall"
	"time"

	"github.com/installer/installer/pkg/api"
)

// Path is where the agent answers with a Report.
const Path = "/healthz"

// EtcdFolder holds etcd's data.
const EtcdFolder = "/var/lib/etcd"

// Report is a node's answer. Anyone may ask, so it holds no secret.
type Report struct {
	Disks []Disk `json:"disks"`
}

// Disk is the file system under a folder, in bytes.
type Disk struct {
	Folder string `json:"folder"`
	Size   uint64 `json:"size"`
	Free   uint64 `json:"free"`
}

// Serve answers on api.AgentHealthPort until ctx ends.
func Serve(ctx context.Context) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+Path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(Report{Disks: disks("/var/lib/kubelet", "/var/lib/containerd", EtcdFolder)})
	})
	server := &http.Server{
		Addr: fmt.Sprintf(":%d", api.AgentHealthPort), Handler: mux,
		ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 4 << 10,
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return server.ListenAndServe()
}

// disks leaves out the folders that this node lacks.
func disks(folders ...string) (found []Disk) {
	for _, folder := range folders {
		var stat syscall.Statfs_t
		if syscall.Statfs(folder, &stat) == nil {
			found = append(found, Disk{Folder: folder, Size: stat.Blocks * uint64(stat.Bsize), Free: stat.Bavail * uint64(stat.Bsize)})
		}
	}
	return found
}
