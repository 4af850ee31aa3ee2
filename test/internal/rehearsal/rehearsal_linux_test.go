//go:build e2e

package rehearsal

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

var all = []Rule{{Peers: []netip.Prefix{Anywhere}}}

// server answers HTTP on port 8080 with its name, and fails /healthz while /sick exists.
func server(t *testing.T, name, address string) Machine {
	const script = `read -r _ path _; while read -r line && [ $${#line} -gt 1 ]; do :; done; ` +
		`code=200; [ $$path = /healthz ] && [ -e /sick ] && code=503; printf "HTTP/1.0 $$code X\\r\\n\\r\\n%H"`
	units := []struct {
		Name     string `json:"name"`
		Enabled  bool   `json:"enabled,omitempty"`
		Contents string `json:"contents"`
	}{
		{"web.socket", true, "[Unit]\nDefaultDependencies=no\nWants=afterburn.service\n[Socket]\nListenStream=8080\nAccept=yes\n[Install]\nWantedBy=sockets.target\n"},
		{"web@.service", false, "[Service]\nStandardInput=socket\nExecStart=-/bin/sh -c '" + script + "'\n"},
	}
	text, err := json.Marshal(units)
	require.NoError(t, err)
	return Machine{
		ID: t.Name() + "-" + name, Hostname: name,
		Interface: Interface{Address: netip.MustParseAddr(address), Ingress: all, Egress: all},
		UserData:  fmt.Appendf(nil, `{"ignition": {"version": "3.3.0"}, "systemd": {"units": %s}}`, text),
		Metadata:  CoreOSMetadata("AFTERBURN_NAME=" + name),
	}
}

func TestOnlyWhatTheCloudHasWorks(t *testing.T) {
	r := New(t)
	private, public, floating := netip.MustParseAddr("10.0.9.9"), netip.MustParseAddr("203.0.113.9"), netip.MustParseAddr("203.0.113.1")
	newCloud := func() Cloud {
		a, b := server(t, "a", "10.0.1.1"), server(t, "b", "10.0.2.1")
		a.Public = floating
		targets := []netip.AddrPort{netip.AddrPortFrom(a.Address, 8080), netip.AddrPortFrom(b.Address, 8080)}
		return Cloud{
			Machines: []Machine{a, b},
			Balancers: []Balancer{{
				Interface{Address: private, Public: public, Ingress: all, Egress: all},
				[]Listener{{Port: 80, Targets: targets, Check: HealthCheck{Scheme: "http", Path: "/healthz"}}},
			}},
			Zones: []Zone{
				{Name: "test", Records: []Record{{"*.apps.c.test", []netip.Addr{public}}}},
				{Name: "c.test", Private: true, Records: []Record{{"int.c.test", []netip.Addr{private}}}},
			},
		}
	}
	get := func(from, url string) harness.Result {
		if from == "host" {
			return harness.Shell(`curl -sS --connect-timeout 2 "$1"`, url)
		}
		return r.Exec(from, "curl", "-sS", "--connect-timeout", "2", url)
	}
	allow := func(protocol string, port uint16, peer string) []Rule {
		return []Rule{{protocol, port, port, []netip.Prefix{netip.MustParsePrefix(peer)}}}
	}
	require.NoError(t, r.Apply(newCloud()))
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, "b", get("a", "10.0.2.1:8080").Output)
		assert.Equal(t, "a", get("b", "10.0.1.1:8080").Output)
		assert.Equal(t, "AFTERBURN_NAME=a\n", r.Exec("a", "cat", "/run/metadata/afterburn").Output)
	})

	// What curl exits with.
	const works, noName, dropped = 0, 6, 28
	same := func(*Cloud) {}
	for _, c := range []struct {
		name      string
		change    func(*Cloud)
		from, url string
		want      int
	}{
		{"the one rule needed", func(c *Cloud) { c.Machines[1].Ingress = allow("tcp", 8080, "10.0.1.1/32") }, "a", "10.0.2.1:8080", works},
		{"another port", func(c *Cloud) { c.Machines[1].Ingress = allow("tcp", 8081, "10.0.1.1/32") }, "a", "10.0.2.1:8080", dropped},
		{"another protocol", func(c *Cloud) { c.Machines[1].Ingress = allow("udp", 8080, "10.0.1.1/32") }, "a", "10.0.2.1:8080", dropped},
		{"another peer", func(c *Cloud) { c.Machines[1].Ingress = allow("tcp", 8080, "10.0.1.2/32") }, "a", "10.0.2.1:8080", dropped},
		{"no egress", func(c *Cloud) { c.Machines[0].Egress = nil }, "a", "10.0.2.1:8080", dropped},
		{"replies need no rule", func(c *Cloud) { c.Machines[1].Egress, c.Machines[0].Ingress = nil, nil }, "a", "10.0.2.1:8080", works},
		{"a private record", same, "a", "int.c.test", works},
		{"no record", func(c *Cloud) { c.Zones[1].Records = nil }, "a", "int.c.test", noName},
		{"a hidden public record", same, "a", "x.apps.c.test", noName},
		{"a public record from inside", func(c *Cloud) { c.Zones = c.Zones[:1] }, "a", "x.apps.c.test", works},
		{"a public record", same, "host", "x.apps.c.test", works},
		{"a private record from outside", same, "host", "int.c.test", noName},
		{"a private address from outside", same, "host", "10.0.1.1:8080", dropped},
		{"a private balancer from outside", same, "host", "10.0.9.9", dropped},
		{"a floating address", same, "host", "203.0.113.1:8080", works},
		{"a floating address with no rule", func(c *Cloud) { c.Machines[0].Ingress = allow("tcp", 8080, "10.0.0.0/16") }, "host", "203.0.113.1:8080", dropped},
		{"a closed balancer", func(c *Cloud) { c.Balancers[0].Ingress = nil }, "host", "x.apps.c.test", dropped},
		{"a VPN", func(c *Cloud) {
			c.VPN, c.Balancers[0].Ingress = netip.MustParseAddr("10.0.0.5"), allow("tcp", 80, "10.0.0.0/16")
		}, "host", "int.c.test", works},
	} {
		t.Run(c.name, func(t *testing.T) {
			cloud := newCloud()
			c.change(&cloud)
			require.NoError(t, r.Apply(cloud))
			result := get(c.from, c.url)
			assert.Equal(t, c.want, result.Code, result.Output)
		})
	}

	onlyAnswers := func(name string) {
		harness.Eventually(t, func(t *assert.CollectT) {
			for range 12 {
				require.Equal(t, name, get("host", "x.apps.c.test").Output)
			}
		})
	}
	cloud := newCloud()
	cloud.Machines[0].Ingress = nil
	require.NoError(t, r.Apply(cloud))
	onlyAnswers("b")

	require.NoError(t, r.Apply(newCloud()))
	r.Exec("b", "touch", "/sick").OK(t)
	onlyAnswers("a")

	cloud = newCloud()
	cloud.Machines = slices.Delete(cloud.Machines, 0, 1)
	require.NoError(t, r.Apply(cloud))
	assert.Equal(t, []string{"b"}, r.Hostnames())
	assert.NotZero(t, get("b", "10.0.1.1:8080").Code)
}
