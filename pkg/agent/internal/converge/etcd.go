package converge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"

	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

type etcdStatus struct {
	Header struct {
		Member string `json:"member_id"`
	} `json:"header"`
	Leader string `json:"leader"`
}

// handOverLeadership makes another member the leader if this one is, so that writes do not wait for an election.
func handOverLeadership(ctx context.Context) error {
	all, err := members.Load(MembersFile)
	if err != nil || len(all) < 2 {
		return err
	}
	call := func(address netip.Addr, method string, body []byte) (status etcdStatus, err error) {
		ctx, cancel := context.WithTimeout(ctx, probe.Timeout)
		defer cancel()
		answer, err := callEtcd(ctx, address, method, body)
		if err != nil {
			return status, err
		}
		defer answer.Close()
		err = json.NewDecoder(answer).Decode(&status)
		return status, err
	}
	own, err := call(loopback, "status", []byte("{}"))
	if err != nil || own.Leader != own.Header.Member {
		return err
	}
	for _, m := range otherMembers(all) {
		var other etcdStatus
		if other, err = call(m.Address, "status", []byte("{}")); err == nil {
			if _, err = call(loopback, "transfer-leadership", fmt.Appendf(nil, `{"targetID": %q}`, other.Header.Member)); err == nil {
				break
			}
		}
	}
	return err
}

// Snapshot writes this member's database, followed by its SHA-256, as `etcdctl snapshot save` does.
func Snapshot(ctx context.Context, w io.Writer) error {
	answer, err := callEtcd(ctx, loopback, "snapshot", []byte("{}"))
	if err != nil {
		return err
	}
	defer answer.Close()
	for parts := json.NewDecoder(answer); parts.More(); {
		var part struct{ Result struct{ Blob []byte } }
		if err := parts.Decode(&part); err != nil {
			return err
		}
		if _, err := w.Write(part.Result.Blob); err != nil {
			return err
		}
	}
	return nil
}

// callEtcd calls a method of a member's maintenance API, through its JSON gateway.
func callEtcd(ctx context.Context, address netip.Addr, method string, body []byte) (io.ReadCloser, error) {
	config, err := pki.Etcd.ClientConfig(api.PKIDir, etcdClientPair)
	if err != nil {
		return nil, err
	}
	url := fmt.Sprintf("https://%s/v3/maintenance/%s", netip.AddrPortFrom(address, api.EtcdPort), method)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("%s: %s", url, response.Status), response.Body.Close())
	}
	return response.Body, nil
}
