package lease

import (
	"context"
	"errors"
	"net"
	"os"
	"runtime"
	"syscall"
)

// LockOnHost keeps a second installer on this host from the same cluster, also while that has no API to hold a lease in.
// The lock is the name of an abstract socket, which leaves no file and ends with its process. Only Linux has those.
func LockOnHost(ctx context.Context, clusterID string) (unlock func(), err error) {
	if runtime.GOOS != "linux" {
		return func() {}, nil
	}
	socket, err := new(net.ListenConfig).Listen(ctx, "unix", "@openshift-install/"+clusterID)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, errors.New("another installer on this host is at work on the same cluster, from a copy of this directory; wait for it to end")
	} else if err != nil {
		return nil, err
	}
	return func() { _ = socket.Close() }, nil
}

// PlaceOf names a directory on this host.
func PlaceOf(dir string) string {
	host, _ := os.Hostname() // the directory alone still says something
	return host + ":" + dir
}
