package nodeapi

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
)

const (
	connectTimeout = 3 * time.Second
	// handshakeTimeout is long because systemd may have to start the server first, on a slow machine.
	handshakeTimeout = 15 * time.Second
	// headStart is how long the entry that worked last is tried alone.
	headStart = 300 * time.Millisecond
)

// ErrOtherCA means that masters answer, and that the keys are not theirs.
var ErrOtherCA = errors.New("the masters have another CA than this directory")

type dialFunc func(context.Context) (net.Conn, error)

// dialMaster connects to whichever entry first proves to be a master.
func (c *Client) dialMaster(ctx context.Context) (net.Conn, error) {
	type result struct {
		entry string
		conn  net.Conn
		err   error
	}
	c.mu.Lock()
	last, entries := c.entry, c.entries
	c.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results, lastFailed := make(chan result), make(chan struct{})
	returned := make(chan struct{})
	defer close(returned)
	for _, entry := range entries {
		go func() {
			if last != "" && entry != last {
				select {
				case <-time.After(headStart):
				case <-lastFailed:
				case <-returned:
					return
				}
			}
			conn, err := c.dialEntry(ctx, entry)
			if err != nil && entry == last {
				close(lastFailed)
			}
			select {
			case results <- result{entry, conn, err}:
			case <-returned:
				if err == nil {
					_ = conn.Close()
				}
			}
		}()
	}
	var failures []string
	var foreign bool
	for range entries {
		r := <-results
		if r.err == nil {
			c.mu.Lock()
			c.entry = r.entry
			c.mu.Unlock()
			return r.conn, nil
		}
		failures = append(failures, r.entry+": "+r.err.Error())
		// A bootstrap machine shows a certificate for another name, which is a different error.
		if _, unknown := errors.AsType[x509.UnknownAuthorityError](r.err); unknown {
			foreign = true
		}
	}
	if foreign {
		return nil, fmt.Errorf("%w: the cluster's credentials have been rotated since, or it is another cluster. "+
			"Use the directory that rotated them, or restore one from a backup that was made since (%s)", ErrOtherCA, strings.Join(failures, "; "))
	}
	return nil, fmt.Errorf("no address leads to a master (%s)", strings.Join(failures, "; "))
}

func (c *Client) dialEntry(ctx context.Context, entry string) (net.Conn, error) {
	// Keep-alive probes end a request whose master has lost power.
	dialer := net.Dialer{
		Timeout:         connectTimeout,
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 3 * time.Second, Interval: 2 * time.Second, Count: 4},
	}
	conn, err := dialer.DialContext(ctx, "tcp", entry)
	if err != nil {
		return nil, err
	}
	return c.handshake(ctx, conn, &tls.Config{ServerName: revision.MasterName, RootCAs: c.masters})
}

// dialer connects to a peer through a master, which passes the bytes on and cannot read them.
func (c *Client) dialer(peer revision.Peer) dialFunc {
	return func(ctx context.Context) (net.Conn, error) {
		relay, err := c.dialMaster(ctx)
		if err != nil {
			return nil, err
		}
		if err := connect(ctx, relay, port(peer.Address)); err != nil {
			_ = relay.Close()
			return nil, err
		}
		if !peer.Master {
			return c.handshake(ctx, relay, &tls.Config{ServerName: api.JournalName, RootCAs: c.workers})
		}
		return c.handshake(ctx, relay, &tls.Config{
			ServerName: revision.MasterName, RootCAs: c.masters,
			VerifyConnection: func(state tls.ConnectionState) error {
				return state.PeerCertificates[0].VerifyHostname(peer.Address.String())
			},
		})
	}
}

func connect(ctx context.Context, relay net.Conn, target string) error {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = relay.Close() })()
	if _, err := fmt.Fprintf(relay, "CONNECT %[1]s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", target); err != nil {
		return err
	}
	// The peer is silent until the handshake, so the reader takes nothing but the answer.
	response, err := http.ReadResponse(bufio.NewReader(relay), &http.Request{Method: http.MethodConnect}) //nolint:bodyclose // the body is the relay
	if err != nil {
		return errors.Join(ctx.Err(), err)
	}
	if response.StatusCode != http.StatusOK {
		return refusal(response)
	}
	return nil
}

func (c *Client) handshake(ctx context.Context, conn net.Conn, config *tls.Config) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	config.Certificates, config.MinVersion = []tls.Certificate{c.certificate}, tls.VersionTLS13
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return secured, nil
}
