// Package daemon talks to libvirt, and knows what in it belongs to a cluster.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/digitalocean/go-libvirt"
)

const (
	connectTimeout = 20 * time.Second
	// A host with modular daemons may have only the second socket.
	monolithicSocket = "/var/run/libvirt/libvirt-sock"
	modularSocket    = "/var/run/libvirt/virtqemud-sock"
)

// Daemon connects when it is first used, and again when the connection has broken.
type Daemon struct {
	uri url.URL

	mutex sync.Mutex
	conn  *libvirt.Libvirt
}

// Conn is an open connection.
type Conn struct{ *libvirt.Libvirt }

// At returns the daemon at a URI.
func At(uri string) (*Daemon, error) {
	parsed, err := url.Parse(uri)
	if err != nil {
		return nil, fmt.Errorf("libvirt's URI: %w", errors.Unwrap(err))
	}
	if parsed.Path != "/system" {
		return nil, fmt.Errorf("%s is not libvirt's system daemon, the one that can make networks; give a URI such as qemu:///system", parsed.Redacted())
	}
	return &Daemon{uri: *parsed}, nil
}

func (d *Daemon) String() string { return d.uri.Redacted() }

// Local reports whether the daemon runs on this host.
func (d *Daemon) Local() bool {
	return slices.Contains([]string{"", "localhost", "127.0.0.1", "::1"}, d.uri.Hostname())
}

// Ask returns what use does, or when ctx ends: libvirt's calls cannot be cancelled.
func Ask[T any](ctx context.Context, d *Daemon, use func(Conn) (T, error)) (T, error) {
	conn, err := d.connect(ctx)
	if err != nil {
		var zero T
		return zero, err
	}
	return await(ctx, func() (T, error) { return use(Conn{conn}) })
}

// Do is Ask with no answer.
func (d *Daemon) Do(ctx context.Context, use func(Conn) error) error {
	_, err := Ask(ctx, d, func(c Conn) (struct{}, error) { return struct{}{}, use(c) })
	return err
}

func (d *Daemon) connect(ctx context.Context) (*libvirt.Libvirt, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.conn != nil && d.conn.IsConnected() {
		return d.conn, nil
	}
	uri := d.uri
	if query := uri.Query(); uri.Host == "" && !query.Has("socket") && !exists(monolithicSocket) && exists(modularSocket) {
		query.Set("socket", modularSocket)
		uri.RawQuery = query.Encode()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, connectTimeout, fmt.Errorf("no answer in %s", connectTimeout))
	defer cancel()
	conn, err := await(ctx, func() (*libvirt.Libvirt, error) { return libvirt.ConnectToURI(&uri) })
	if err != nil {
		return nil, fmt.Errorf("libvirt at %s: %w; check that the daemon runs, and that you are root or in its group", d, err)
	}
	d.conn = conn
	return conn, nil
}

func await[T any](ctx context.Context, call func() (T, error)) (zero T, _ error) {
	var (
		value T
		done  = make(chan error, 1)
	)
	go func() {
		var err error
		value, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return zero, context.Cause(ctx)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Gone reports whether an error says that something does not exist.
func Gone(err error) bool {
	return hasCode(err, libvirt.ErrNoDomain, libvirt.ErrNoNetwork, libvirt.ErrNoStoragePool, libvirt.ErrNoStorageVol)
}

func hasCode(err error, codes ...libvirt.ErrorNumber) bool {
	failure, ok := errors.AsType[libvirt.Error](err)
	return ok && slices.Contains(codes, libvirt.ErrorNumber(failure.Code))
}

func unlessGone(err error) error {
	if Gone(err) {
		return nil
	}
	return err
}

// unlessStopped forgives stopping what does not run.
func unlessStopped(err error) error {
	if hasCode(err, libvirt.ErrOperationInvalid) {
		return nil
	}
	return unlessGone(err)
}

// lookUpAll describes each of a list, but for those that went in the meantime.
func lookUpAll[Handle, Found any](handles []Handle, describe func(Handle) (Found, error)) ([]Found, error) {
	var all []Found
	for _, handle := range handles {
		found, err := describe(handle)
		if Gone(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		all = append(all, found)
	}
	return all, nil
}
