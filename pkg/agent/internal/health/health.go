// Package health is the check that every node's agent serves, and that the reporting master asks.
package health

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"syscall"
	"time"

	"github.com/installer/installer/pkg/agent/internal/probe"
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

// leastFree is little room on a disk of any size. A share alone would not do: a container's disk is its host's, which may be large and mostly full.
const leastFree = 1 << 30

// Check fails if the disk is nearly full. Its message stays the same as the disk fills, since each new one is a write to etcd.
func (d Disk) Check() error {
	if d.Free < leastFree && d.Free < d.Size/10 {
		return fmt.Errorf("the disk of %s is nearly full, with less than 1 GiB and less than a tenth free", d.Folder)
	}
	return nil
}

// CheckRoom fails if a file of that size would leave a folder's disk nearly full.
func CheckRoom(folder string, size int64) error {
	for _, disk := range disks(folder) {
		disk.Free -= min(disk.Free, uint64(size))
		if disk.Check() != nil {
			return fmt.Errorf("the disk of %s has no room for %d MiB", folder, size>>20)
		}
	}
	return nil
}

var endpoint = probe.NewEndpoint(api.AgentHealthPort, Path, nil)

// Ask gets the report of the node at address.
func Ask(ctx context.Context, address netip.Addr) (report Report, err error) {
	text, err := endpoint.Body(ctx, address)
	if err == nil {
		err = json.Unmarshal(text, &report)
	}
	return report, err
}

// Serve answers on api.AgentHealthPort until ctx ends. mux has the node's other checks.
func Serve(ctx context.Context, mux *http.ServeMux) error {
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
