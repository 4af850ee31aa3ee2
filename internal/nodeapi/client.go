// Package nodeapi is the client of the node API, through which the installer reads and changes nodes, and a master catches up.
package nodeapi

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// ErrUnreachable means that no entry leads to a master, or that the peer does not answer.
var ErrUnreachable = errors.New("the node API cannot be reached")

var errNoAuthority = errors.New("this cluster has no node API yet; run `openshift-install upgrade cluster`")

// certificateLifetime outlasts any one command, and a node's clock that is some hours ahead.
const certificateLifetime = 24 * time.Hour

// Client reaches every node through a master. Its methods may be called at the same time.
type Client struct {
	entries          []string
	certificate      tls.Certificate
	masters, workers *x509.CertPool

	mu sync.Mutex
	// entry is the last one that led to a master.
	entry string
}

// New returns a client. Entries are hosts or addresses that may lead to a master's node API.
func New(keys pki.Keys, entries []string) (*Client, error) {
	authority, ok := keys.Authorities[pki.NodeAPI]
	if !ok {
		return nil, errNoAuthority
	}
	pair, err := authority.Issue(pki.Leaf{Name: "installer", Client: true, Lifetime: certificateLifetime}, time.Now())
	if err != nil {
		return nil, err
	}
	c := &Client{masters: x509.NewCertPool(), workers: x509.NewCertPool()}
	c.masters.AppendCertsFromPEM(keys.Trusted(pki.NodeAPI))
	c.workers.AppendCertsFromPEM(keys.Trusted(pki.Journal))
	for _, entry := range entries {
		if _, _, err := net.SplitHostPort(entry); err != nil {
			entry = net.JoinHostPort(entry, strconv.Itoa(api.JournalPort))
		}
		if !slices.Contains(c.entries, entry) {
			c.entries = append(c.entries, entry)
		}
	}
	c.certificate, err = tls.X509KeyPair(pair.Cert, pair.Key)
	return c, err
}

// Peers lists the nodes that a master knows of. It works with etcd and the API down.
func (c *Client) Peers(ctx context.Context) ([]revision.Peer, error) {
	return call[[]revision.Peer](ctx, c.dialMaster, http.MethodGet, revision.PeersPath, nil)
}

// State asks a node how it is.
func (c *Client) State(ctx context.Context, peer revision.Peer) (revision.State, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*handshakeTimeout)
	defer cancel()
	state, err := call[revision.State](ctx, c.dialer(peer), http.MethodGet, revision.StatePath, nil)
	return state, withPeerName(peer, err)
}

// Plan asks what a revision would do to a node, and changes nothing.
func (c *Client) Plan(ctx context.Context, peer revision.Peer, r revision.Revision) (revision.Change, error) {
	if _, err := agentFor(peer, r); err != nil {
		return revision.Change{}, err
	}
	change, err := call[revision.Change](ctx, c.dialer(peer), http.MethodPost, revision.PlanPath, bytes.NewReader(r))
	return change, withPeerName(peer, err)
}

// Revision reads a revision that a node has.
func (c *Client) Revision(ctx context.Context, peer revision.Peer, id string) (io.ReadCloser, error) {
	return c.get(ctx, peer, revision.RevisionsPath+id)
}

// Component reads a component of a node's current revision.
func (c *Client) Component(ctx context.Context, peer revision.Peer, component api.Component) (io.ReadCloser, error) {
	return c.get(ctx, peer, revision.ComponentsPath+component.SHA256)
}

// Report streams one of api.ReportParts.
func (c *Client) Report(ctx context.Context, peer revision.Peer, part string) (io.ReadCloser, error) {
	return c.get(ctx, peer, "/"+part)
}

// Adoption returns the standard input of `cluster-agent adopt`.
func Adoption(keys pki.Keys, peer revision.Peer, r revision.Revision) ([]byte, error) {
	authority, ok := keys.Authorities[pki.NodeAPI]
	if !ok {
		return nil, errNoAuthority
	}
	if _, err := agentFor(peer, r); err != nil {
		return nil, err
	}
	adoption := revision.Adoption{Revision: r, CA: authority.Cert}
	if peer.Master {
		pair, err := authority.Issue(revision.MasterLeaf(peer.Name, peer.Address, pki.OneYear), time.Now())
		if err != nil {
			return nil, err
		}
		adoption.ServingPair = pair.PEM()
	}
	return json.Marshal(adoption)
}

// agentFor refuses to give the masters' revision to a peer that will not have to prove that it is a master.
func agentFor(peer revision.Peer, r revision.Revision) (api.AgentConfig, error) {
	agent, err := r.Agent()
	if err == nil && peer.Master != (agent.Pool == api.MasterPool) {
		err = fmt.Errorf("the revision of pool %s is not for this node", agent.Pool)
	}
	return agent, withPeerName(peer, err)
}

// get streams a peer's answer.
func (c *Client) get(ctx context.Context, peer revision.Peer, path string) (io.ReadCloser, error) {
	body, err := send(ctx, c.dialer(peer), http.MethodGet, path, nil)
	return body, withPeerName(peer, err)
}

func (c *Client) post(ctx context.Context, peer revision.Peer, path string, body io.Reader) error {
	response, err := send(ctx, c.dialer(peer), http.MethodPost, path, body)
	if err != nil {
		return withPeerName(peer, err)
	}
	return response.Close()
}

func withPeerName(peer revision.Peer, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", peer.Name, err)
}

type answer interface {
	[]revision.Peer | revision.State | revision.Change | revision.Staged | revision.Attempt | []revision.Member | struct{}
}

func call[T answer](ctx context.Context, dial dialFunc, method, path string, body io.Reader) (T, error) {
	var value T
	response, err := send(ctx, dial, method, path, body)
	if err != nil {
		return value, err
	}
	defer response.Close()
	text, err := io.ReadAll(io.LimitReader(response, 8<<20))
	if err != nil {
		return value, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return value, json.Unmarshal(text, &value)
}

// send makes one request on a connection of its own, so that none outlives the master that relays it.
func send(ctx context.Context, dial dialFunc, method, path string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, "https://"+api.JournalName+path, body)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		DialTLSContext:    func(context.Context, string, string) (net.Conn, error) { return dial(ctx) },
		DisableKeepAlives: true,
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, refusal(response)
	}
	return response.Body, nil
}

func refusal(response *http.Response) error {
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 8<<10))
	return errors.New(string(bytes.TrimSpace(reason)))
}

func port(address netip.Addr) string { return netip.AddrPortFrom(address, api.JournalPort).String() }
