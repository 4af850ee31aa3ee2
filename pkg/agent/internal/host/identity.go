// Package host deals with the machine's operating system.
package host

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/installer/installer/pkg/api"
)

// Identity is how a machine is known to its cluster.
type Identity struct {
	MachineID string     `json:"machineID"`
	Name      string     `json:"name"`
	Address   netip.Addr `json:"address"`
}

// Identify works out this machine's identity. It fails until the network is up.
func Identify(ctx context.Context, config api.AgentConfig) (Identity, error) {
	address, err := findAddress(ctx, config)
	if err != nil {
		return Identity{}, err
	}
	hostname, err := os.Hostname()
	// A name from DHCP is set a moment after the address.
	for start := time.Now(); strings.HasPrefix(hostname, "localhost") && time.Since(start) < 5*time.Second; hostname, err = os.Hostname() {
		time.Sleep(100 * time.Millisecond)
	}
	if err != nil {
		return Identity{}, err
	}
	id, err := os.ReadFile("/etc/machine-id")
	return Identity{MachineID: strings.TrimSpace(string(id)), Name: nodeName(hostname, address), Address: address}, err
}

func nodeName(hostname string, address netip.Addr) string {
	name := strings.ToLower(hostname)
	switch first, _, _ := strings.Cut(name, "."); {
	case first == "localhost" || len(validation.IsDNS1123Subdomain(name)) > 0:
		return "node-" + strings.ReplaceAll(address.String(), ".", "-")
	case len(name) > validation.LabelValueMaxLength:
		// Linux allows one more character than the label that kubelet makes of the name.
		return first
	}
	return name
}

// findAddress prefers the machine network, and falls back on the route to api-int.
func findAddress(ctx context.Context, config api.AgentConfig) (netip.Addr, error) {
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return netip.Addr{}, err
	}
	for _, address := range addresses {
		own, err := netip.ParsePrefix(address.String())
		if err == nil && slices.ContainsFunc(config.Network.Machines, func(p netip.Prefix) bool { return p.Contains(own.Addr()) }) {
			return own.Addr(), nil
		}
	}
	// Connecting a UDP socket picks a route and sends nothing.
	var dialer net.Dialer
	conn, err := dialer.DialContext(ctx, "udp4", net.JoinHostPort(config.InternalName(), strconv.Itoa(api.APIPort)))
	if err != nil {
		return netip.Addr{}, fmt.Errorf("no address in %v, and no route to the API: %w", config.Network.Machines, err)
	}
	defer conn.Close()
	local, err := netip.ParseAddrPort(conn.LocalAddr().String())
	return local.Addr(), err
}
