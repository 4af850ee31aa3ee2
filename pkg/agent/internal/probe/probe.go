// Package probe asks a cluster's components how they are.
package probe

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/members"
)

// Timeout bounds one probe.
const Timeout = 3 * time.Second

// Endpoint is a health check that machines serve.
type Endpoint struct {
	scheme, path string
	port         uint16
	client       *http.Client
}

// NewEndpoint describes a health check. It is plain HTTP if config is nil.
func NewEndpoint(port uint16, path string, config *tls.Config) Endpoint {
	scheme := "https"
	if config == nil {
		scheme = "http"
	}
	transport := &http.Transport{TLSClientConfig: config, IdleConnTimeout: 20 * time.Second}
	return Endpoint{scheme: scheme, path: path, port: port, client: &http.Client{Transport: transport, Timeout: Timeout}}
}

// ErrShuttingDown is the failure of an API server that has been told to stop, and still serves.
var ErrShuttingDown = errors.New("it is shutting down")

// Check succeeds if the machine at address answers 200.
func (e Endpoint) Check(ctx context.Context, address netip.Addr) error {
	return e.CheckHost(ctx, address.String())
}

// CheckHost is Check for an address or a DNS name.
func (e Endpoint) CheckHost(ctx context.Context, host string) error {
	_, err := e.get(ctx, host, e.path, 8<<10)
	return err
}

// Body returns what the check answers with, if that is 200.
func (e Endpoint) Body(ctx context.Context, address netip.Addr) ([]byte, error) {
	return e.get(ctx, address.String(), e.path, 8<<10)
}

// Gauges returns the server's Prometheus metrics that have no labels, by name.
func (e Endpoint) Gauges(ctx context.Context, address netip.Addr) (map[string]float64, error) {
	text, err := e.get(ctx, address.String(), "/metrics", 4<<20)
	gauges := map[string]float64{}
	for line := range bytes.Lines(text) {
		if name, value, _ := bytes.Cut(bytes.TrimSpace(line), []byte(" ")); !bytes.ContainsAny(name, "#{") {
			gauges[string(name)], _ = strconv.ParseFloat(string(value), 64)
		}
	}
	return gauges, err
}

// get returns the start of an answer of 200.
func (e Endpoint) get(ctx context.Context, host, path string, limit int64) ([]byte, error) {
	url := fmt.Sprintf("%s://%s%s", e.scheme, net.JoinHostPort(host, strconv.Itoa(int(e.port))), path)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := e.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, limit))
	switch {
	case response.StatusCode == http.StatusOK:
		return body, err
	case bytes.Contains(body, []byte("[-]shutdown failed")):
		return nil, ErrShuttingDown
	}
	return nil, fmt.Errorf("%s: %s", response.Status, firstFailure(body))
}

// firstFailure is the first failed check in a Kubernetes health report, or else the start of the body.
func firstFailure(body []byte) []byte {
	if _, failed, ok := bytes.Cut(body, []byte("[-]")); ok {
		body = failed
	}
	line, _, _ := bytes.Cut(body, []byte("\n"))
	return line[:min(len(line), 200)]
}

// Masters checks every master, and returns the failures.
func (e Endpoint) Masters(ctx context.Context, masters members.List) []error {
	return Each(masters, func(m host.Identity) error {
		if err := e.Check(ctx, m.Address); err != nil {
			return fmt.Errorf("%s: %w", m.Name, err)
		}
		return nil
	})
}

// Each checks many things at once, and returns the failures in the things' order.
func Each[T any](things []T, check func(T) error) []error {
	errs := make([]error, len(things))
	var group errgroup.Group
	group.SetLimit(64)
	for i, thing := range things {
		group.Go(func() error {
			errs[i] = check(thing)
			return nil
		})
	}
	_ = group.Wait() // every failure is in errs
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

// Summary gives the first few failures on one line.
func Summary(failures []error) string {
	const most = 3
	var texts []string
	for _, err := range failures[:min(len(failures), most)] {
		texts = append(texts, err.Error())
	}
	if len(failures) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(failures)-most))
	}
	return strings.Join(texts, "; ")
}
