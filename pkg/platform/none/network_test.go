package none

import (
	"strings"
	"testing"

	"github.com/miekg/dns"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/installconfig"
)

func networkFiles(t *testing.T, settings string) (texts map[string]string, unset []string) {
	config, _, err := installconfig.Parse([]byte("apiVersion: v1\nbaseDomain: example.test\nmetadata: {name: demo}\n" + settings))
	require.NoError(t, err)
	files, unset, err := Platform{}.NetworkFiles(config)
	require.NoError(t, err)
	texts = map[string]string{}
	for _, file := range files {
		texts[file.Path] = string(file.Data)
	}
	return texts, unset
}

// servers lists the backends of one of HAProxy's sections.
func servers(haproxy, section string) []string {
	_, rest, _ := strings.Cut(haproxy, "listen "+section+"\n")
	rest, _, _ = strings.Cut(rest, "\n\n")
	var found []string
	for line := range strings.Lines(rest) {
		if words := strings.Fields(line); words[0] == "server" {
			found = append(found, words[1]+" "+words[2])
		}
	}
	return found
}

func TestNetworkFiles(t *testing.T) {
	files, unset := networkFiles(t, `
controlPlane: {replicas: 1}
compute: [{name: gpu, replicas: 1}]
platform:
  none:
    balancerAddress: 10.0.0.5
    hosts:
    - {name: b, role: bootstrap, address: 10.0.0.9}
    - {name: m, role: master, address: 10.0.0.10}
    - {name: g, role: gpu, address: 10.0.0.20, macAddress: 52-54-00-A1-9C-AE, installDisk: /dev/sda}
`)
	assert.Empty(t, unset)
	haproxy := files["network/haproxy.cfg"]
	assert.Equal(t, []string{"m 10.0.0.10:6443"}, servers(haproxy, "api"))
	assert.Equal(t, []string{"b 10.0.0.9:22623", "m 10.0.0.10:22623"}, servers(haproxy, "machine-config"))
	assert.Equal(t, []string{"b 10.0.0.9:19531", "m 10.0.0.10:19531"}, servers(haproxy, "node-api"))
	assert.Equal(t, []string{"m 10.0.0.10:443", "g 10.0.0.20:443"}, servers(haproxy, "ingress-https"))
	assert.Contains(t, files["network/dnsmasq.conf"], "\ndhcp-host=52:54:00:a1:9c:ae,10.0.0.20\n")

	var records []string
	zone := dns.NewZoneParser(strings.NewReader(files["network/dns.zone"]), "elsewhere.", "")
	for record, ok := zone.Next(); ok; record, ok = zone.Next() {
		records = append(records, record.Header().Name+" "+record.(*dns.A).A.String())
	}
	require.NoError(t, zone.Err())
	assert.Equal(t, []string{"api.demo.example.test. 10.0.0.5", "api-int.demo.example.test. 10.0.0.5", "*.apps.demo.example.test. 10.0.0.5"}, records)
}

func TestPlaceholdersStandForWhatTheConfigLacks(t *testing.T) {
	files, unset := networkFiles(t, "platform: {none: {hosts: [{name: master-1, role: master, address: 10.0.0.11}]}}")
	assert.Len(t, unset, 2)
	assert.Equal(t, []string{"master-1 10.0.0.11:6443", "master-0 ADDRESS-OF-master-0:6443", "master-2 ADDRESS-OF-master-2:6443"},
		servers(files["network/haproxy.cfg"], "api"))
	assert.Contains(t, files["network/dns.zone"], "api.demo.example.test. 300 IN A ADDRESS-OF-balancer\n")
}
