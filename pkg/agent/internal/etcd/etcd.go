// Package etcd looks after a master's own etcd member: its leadership, its snapshots and its size.
package etcd

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// ClientPair is the certificate and key with which a master calls etcd.
const ClientPair = api.PKIDir + "/etcd-client.pem"

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// IsOwn reports whether a member is this machine's.
func IsOwn(member host.Identity) bool {
	addresses, _ := net.InterfaceAddrs() // on failure this member counts as another
	return slices.ContainsFunc(addresses, func(a net.Addr) bool {
		own, err := netip.ParsePrefix(a.String())
		return err == nil && own.Addr() == member.Address
	})
}

// Others leaves out this machine's member.
func Others(all members.List) members.List { return slices.DeleteFunc(slices.Clone(all), IsOwn) }

// HandOverLeadership makes another member the leader if this one is, so that writes do not wait for an election.
func HandOverLeadership(ctx context.Context, all members.List) error {
	if len(all) < 2 {
		return nil
	}
	own, err := readStatus(ctx, loopback)
	if err != nil || own.Leader != own.Header.Member {
		return err
	}
	for _, m := range Others(all) {
		var other status
		if other, err = readStatus(ctx, m.Address); err == nil {
			if _, err = ask[struct{}](ctx, loopback, "maintenance/transfer-leadership", fmt.Sprintf(`{"targetID": %q}`, other.Header.Member)); err == nil {
				break
			}
		}
	}
	return err
}

type status struct {
	Header struct {
		Member   string `json:"member_id"`
		Revision string `json:"revision"`
	} `json:"header"`
	Leader string `json:"leader"`
	Size   int64  `json:"dbSize,string"`
	InUse  int64  `json:"dbSizeInUse,string"`
	Quota  int64  `json:"dbSizeQuota,string"`
	// Errors has the alarms of all members.
	Errors []string `json:"errors"`
}

func readStatus(ctx context.Context, address netip.Addr) (status, error) {
	return ask[status](ctx, address, "maintenance/status", "{}")
}

// ask is call for a method that answers at once.
func ask[T status | alarmList | memberList | rangeAnswer | txnAnswer | struct{}](ctx context.Context, address netip.Addr, method, body string) (value T, err error) {
	ctx, cancel := context.WithTimeout(ctx, probe.Timeout)
	defer cancel()
	answer, err := call(ctx, address, method, body)
	if err != nil {
		return value, err
	}
	defer answer.Close()
	err = json.NewDecoder(answer).Decode(&value)
	return value, err
}

// call calls a member through its JSON gateway, which spares the agent a gRPC client.
func call(ctx context.Context, address netip.Addr, method, body string) (io.ReadCloser, error) {
	config, err := pki.Etcd.ClientConfig(api.PKIDir, ClientPair)
	if err != nil {
		return nil, err
	}
	url := fmt.Sprintf("https://%s/v3/%s", netip.AddrPortFrom(address, api.EtcdPort), method)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		refusal := struct{ Message string }{response.Status}
		_ = json.NewDecoder(response.Body).Decode(&refusal) // the status serves otherwise
		return nil, fmt.Errorf("%s: %s", url, refusal.Message)
	}
	return response.Body, nil
}
