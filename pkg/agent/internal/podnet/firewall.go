package podnet

import (
	"fmt"
	"strings"

	"github.com/coreos/go-iptables/iptables"

	"github.com/installer/installer/pkg/api"
)

type rule struct{ table, chain, spec string }

// Firewall sets the node's rules for pods' traffic.
func Firewall(network api.Network) error {
	tables, err := iptables.New()
	if err != nil {
		return err
	}
	for _, r := range rules(network) {
		if err := tables.AppendUnique(r.table, r.chain, strings.Fields(r.spec)...); err != nil {
			return err
		}
	}
	// The first release's agent added this wider rule, and an upgraded node has it until it reboots.
	wider := fmt.Sprintf("-s %s -p tcp --dport %d -j DROP", network.Pods, api.ConfigPort)
	for _, chain := range []string{"FORWARD", "INPUT"} {
		if err := tables.DeleteIfExists("mangle", chain, strings.Fields(wider)...); err != nil {
			return err
		}
	}
	return nil
}

func rules(network api.Network) []rule {
	// A machine's user data holds its role token. The mangle table sees a packet
	// after a Service has rewritten it, and before any rule can accept it.
	// Replies must pass, as NAT can give any caller of a pod that port as its own.
	configServer := fmt.Sprintf("-s %s -p tcp --dport %d --tcp-flags SYN,ACK SYN -j DROP", network.Pods, api.ConfigPort)
	metadata := fmt.Sprintf("-s %s -d 169.254.169.254", network.Pods)
	list := []rule{
		// Some clouds have their DNS server at the address of the metadata server.
		{"mangle", "FORWARD", metadata + " -p udp --dport 53 -j ACCEPT"},
		{"mangle", "FORWARD", metadata + " -p tcp --dport 53 -j ACCEPT"},
		{"mangle", "FORWARD", metadata + " -j DROP"},
		{"mangle", "FORWARD", configServer},
		{"mangle", "INPUT", configServer},
	}
	if network.BuiltIn {
		list = append(list,
			rule{"nat", "POSTROUTING", fmt.Sprintf("-s %[1]s ! -d %[1]s -j MASQUERADE --random-fully", network.Pods)},
			// After a boot, pods can call a Service before kube-proxy has rules. If that packet passed, its
			// retries would be tracked as not translated, and the call would hang until it timed out.
			rule{"filter", "FORWARD", fmt.Sprintf("-s %s -d %s -j DROP", network.Pods, network.Services)},
			// Docker, which Flatcar and Fedora CoreOS ship, sets this chain's policy to DROP.
			rule{"filter", "FORWARD", fmt.Sprintf("-s %s -j ACCEPT", network.Pods)},
			rule{"filter", "FORWARD", fmt.Sprintf("-d %s -j ACCEPT", network.Pods)},
		)
	}
	return list
}
