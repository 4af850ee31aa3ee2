package converge

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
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
	config, err := pki.Etcd.ClientConfig(api.PKIDir, etcdClientPair)
	if err != nil {
		return err
	}
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}, Timeout: probe.Timeout}
	call := func(address netip.Addr, method string, body []byte) (status etcdStatus, err error) {
		url := fmt.Sprintf("https://%s/v3/maintenance/%s", netip.AddrPortFrom(address, api.EtcdPort), method)
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
		if err != nil {
			return status, err
		}
		response, err := client.Do(request)
		if err != nil {
			return status, err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return status, fmt.Errorf("%s: %s", url, response.Status)
		}
		err = json.NewDecoder(response.Body).Decode(&status)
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
