package local

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/coreos/go-iptables/iptables"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
)

// portRules are firewall rules, so that no process has to outlive the installer. Each is written as iptables lists it.
func (c cluster) portRules(host installconfig.LocalHost, network netip.Prefix, master netip.Addr) (rules []rule) {
	add := func(chain chain, format string, args ...any) {
		rules = append(rules, rule{chain, strings.Fields(strings.Replace(fmt.Sprintf(format, args...), "MARK", "-m comment --comment "+c.mark(), 1))})
	}
	for _, port := range host.Ports {
		to := master
		if port.IsIngress() {
			to = api.Host(network, gatewayIndex)
		}
		match := "-d " + port.Address + "/32 -p tcp MARK"
		if port.Address == "0.0.0.0" {
			match = "-p tcp MARK -m addrtype --dst-type LOCAL"
		}
		const dnat = "%s -m tcp --dport %d -j DNAT --to-destination %s:%d"
		if add(output, dnat, match, port.HostPort, to, port.NodePort); !netip.MustParseAddr(port.Address).IsLoopback() {
			add(prerouting, dnat, match, port.HostPort, to, port.NodePort)
		}
	}
	for _, port := range host.RegistryPorts {
		add(prerouting, "-d %s/32 -i %s -p tcp MARK -m tcp --dport %d -j DNAT --to-destination 127.0.0.1:%[3]d", api.Host(network, hostIndex), c.bridge(), port)
	}
	if rules != nil {
		add(postrouting, "-s 127.0.0.0/8 -o %s MARK -j MASQUERADE", c.bridge())
		add(forward, "-o %s MARK -m conntrack --ctstate DNAT -j ACCEPT", c.bridge())
		add(input, "-i %s MARK -m conntrack --ctstate DNAT -j ACCEPT", c.bridge())
		// With route_localnet, a machine could otherwise reach all that listens on the host's loopback address.
		add(input, "-d 127.0.0.0/8 -i %s MARK -m conntrack ! --ctstate RELATED,ESTABLISHED,DNAT -j DROP", c.bridge())
	}
	return rules
}

func (r rule) servesPorts() bool {
	return strings.Contains(r.String(), "DNAT") || slices.Contains(r.spec, "127.0.0.0/8")
}

// forwardPorts makes the cluster's rules for ports be those of the settings. NodePorts lead to the first master.
func (c cluster) forwardPorts(host installconfig.LocalHost, network netip.Prefix, machines []api.GatewayMachine) error {
	master := api.Host(network, firstNodeIndex)
	if i := slices.IndexFunc(machines, func(m api.GatewayMachine) bool { return m.Pool == api.MasterPool }); i >= 0 {
		master = machines[i].Address
	}
	wanted := c.portRules(host, network, master)
	existing, err := c.rules()
	existing = slices.DeleteFunc(existing, func(r rule) bool { return !r.servesPorts() })
	if err != nil || len(wanted)+len(existing) == 0 {
		return err
	}
	if err := c.checkPorts(host.Ports); err != nil {
		return err
	}
	// The bridge never routes loopback addresses without the rule that guards them.
	if wanted == nil {
		if err := c.routeLoopback("0"); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	for _, r := range wanted {
		if err := r.insert(); err != nil {
			return err
		}
	}
	for _, r := range existing {
		if !slices.ContainsFunc(wanted, func(w rule) bool { return w.String() == r.String() }) {
			err = errors.Join(err, r.delete())
		}
	}
	if err != nil || wanted == nil {
		return err
	}
	return c.routeLoopback("1")
}

func (c cluster) routeLoopback(value string) error {
	return os.WriteFile("/proc/sys/net/ipv4/conf/"+c.bridge()+"/route_localnet", []byte(value), 0)
}

// checkPorts keeps a rule from taking the connections of a program or of another cluster.
func (c cluster) checkPorts(ports []installconfig.LocalPort) error {
	if ports == nil {
		return nil
	}
	tables, err := iptables.New()
	if err != nil {
		return err
	}
	lines, err := tables.List(output.table, output.name)
	if err != nil {
		return err
	}
	for _, port := range ports {
		const remedy = "choose another hostPort in platform.local.host.ports"
		i := slices.IndexFunc(lines, func(line string) bool {
			return strings.Contains(line, markPrefix) && strings.Contains(line, fmt.Sprintf(" --dport %d ", port.HostPort))
		})
		if i >= 0 {
			_, rest, _ := strings.Cut(lines[i], markPrefix)
			if owner, _, _ := strings.Cut(rest, " "); owner != c.infraID {
				return fmt.Errorf("port %d of this host leads to the cluster %s; stop that, or %s", port.HostPort, owner, remedy)
			}
			continue
		}
		listener, err := net.Listen("tcp4", net.JoinHostPort(port.Address, strconv.Itoa(port.HostPort)))
		if errors.Is(err, syscall.EADDRINUSE) {
			return fmt.Errorf("a program listens on port %d of this host; end it, or %s", port.HostPort, remedy)
		} else if err != nil {
			return fmt.Errorf("platform.local.host.ports: %w", err)
		}
		_ = listener.Close()
	}
	return nil
}
