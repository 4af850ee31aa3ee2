package host

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNodeName(t *testing.T) {
	for hostname, want := range map[string]string{
		"master-0":              "master-0",
		"Rack1.Example.COM":     "rack1.example.com",
		"localhost":             "node-10-0-0-5",
		"localhost.localdomain": "node-10-0-0-5",
		"my_box":                "node-10-0-0-5",
		"":                      "node-10-0-0-5",
	} {
		assert.Equal(t, want, nodeName(hostname, netip.MustParseAddr("10.0.0.5")), hostname)
	}
}
