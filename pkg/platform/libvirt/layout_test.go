package libvirt

import (
	"encoding/json"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
)

func TestPlace(t *testing.T) {
	network := netip.MustParsePrefix("192.168.126.0/29")
	at := func(n int) netip.Addr { return api.Host(network, n) }
	for _, c := range []struct {
		name     string
		machines []string
		present  present
		want     map[string]netip.Addr
		err      string
	}{
		{
			name: "the first master gets the address that the kubeconfig dials", machines: []string{"worker-0", "master-0"},
			want: map[string]netip.Addr{"demo-bootstrap": at(2), "master-0": at(3), "worker-0": at(4)},
		},
		{
			name: "machines keep their addresses, and one that is leaving is not reused", machines: []string{"master-0", "extra-0", "worker-1"},
			present: present{fixed: map[string]netip.Addr{"master-0": at(3), "worker-0": at(4), "worker-1": at(5)}},
			want:    map[string]netip.Addr{"demo-bootstrap": at(2), "master-0": at(3), "worker-1": at(5), "extra-0": at(6)},
		},
		{
			name: "a lease outlives its machine", machines: []string{"master-0", "worker-0"}, present: present{leased: []netip.Addr{at(4)}},
			want: map[string]netip.Addr{"demo-bootstrap": at(2), "master-0": at(3), "worker-0": at(5)},
		},
		{name: "a full network", machines: []string{"master-0", "worker-0", "worker-1", "worker-2", "worker-3"}, err: "no address left for worker-3"},
		{name: "a name of ours", machines: []string{"master-0", "demo-bootstrap"}, err: "choose another"},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := layout{network: network, present: c.present}
			l.Metadata.InfraID = "demo"
			for _, name := range c.machines {
				pool, _, _ := strings.Cut(name, "-")
				l.Machines = append(l.Machines, api.Machine{Name: name, Pool: pool, Spec: json.RawMessage("{}")})
			}
			err := l.place()
			if c.err != "" {
				require.ErrorContains(t, err, c.err)
				return
			}
			require.NoError(t, err)
			got := map[string]netip.Addr{}
			for _, g := range l.guests() {
				got[g.Name] = g.address
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestCheckSpec(t *testing.T) {
	check := func(value string) error { return New(nil).CheckSpec(nil, "worker", json.RawMessage(value)) }
	require.NoError(t, check(`{"vcpus":1,"memoryMiB":512,"diskGiB":8}`))
	require.ErrorContains(t, check(`{"vcpus":1,"memoryMiB":8,"diskGiB":8}`), "memoryMiB is 8; give at least 512")
	require.ErrorContains(t, check(`{"vcpu":1}`), "vcpu")
}
