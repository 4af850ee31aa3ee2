package local

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/coreos/go-iptables/iptables"

	"github.com/installer/installer/internal/container"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/release"
)

// The first release's gateway has no route to the masters' node API, and cuts the connections of an API server that is
// still shutting down. A restart would cut them all. So the new agent runs beside it, and a firewall rule in the gateway
// sends it every new TCP connection. The process and the rule last until the gateway stops.

const (
	secondAddress = "127.0.0.1"
	// secondInUse is in memory. Once it exists, the gateway stops if the second process does, so that the next run starts it again.
	secondInUse = "/dev/second-gateway-in-use"
	runSecond   = `(` + container.AgentFile + ` second-gateway; test -e ` + secondInUse + ` && kill 1) </dev/null >>/proc/1/fd/1 2>&1 &`

	secondStartTimeout = 30 * time.Second
)

// startSecondGateway does what is still missing, and nothing if the gateway was started with the release's agent.
func (p *Platform) startSecondGateway(ctx context.Context, m container.Machine, r *release.Release) error {
	first, err := m.Program(ctx)
	if err != nil {
		return err
	}
	agent, err := readAgent(r)
	if err != nil || bytes.Equal(first, agent) {
		return err
	}
	if m.InNetwork(ctx, secondListens) != nil {
		p.log.Info("Starting the new agent on the gateway; open connections stay with the old one")
		if err := installAgent(m, agent); err != nil {
			return err
		}
		if err := runIn(ctx, m, "sh", "-c", runSecond); err != nil {
			return err
		}
	}
	for start := time.Now(); m.InNetwork(ctx, secondListens) != nil; time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > secondStartTimeout {
			return fmt.Errorf("the new agent does not start, and the old one still serves:\n%s", m.Console())
		}
	}
	if err := runIn(ctx, m, "touch", secondInUse); err != nil {
		return err
	}
	return m.InNetwork(ctx, redirectToSecond)
}

func runIn(ctx context.Context, m container.Machine, args ...string) error {
	if output, err := m.Command(ctx, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("running %s on %s: %w: %s", args[0], m.Name, err, bytes.TrimSpace(output))
	}
	return nil
}

func secondListens() error {
	for _, port := range []int{53, 80, 443, api.APIPort, api.JournalPort, api.ConfigPort} {
		conn, err := net.DialTimeout("tcp", net.JoinHostPort(secondAddress, strconv.Itoa(port)), time.Second)
		if err != nil {
			return err
		}
		_ = conn.Close() // nothing was sent
	}
	return nil
}

func redirectToSecond() error {
	if err := os.WriteFile("/proc/sys/net/ipv4/conf/eth0/route_localnet", []byte("1"), 0); err != nil {
		return err
	}
	tables, err := iptables.New()
	if err != nil {
		return err
	}
	// Connections were not tracked until now, so without --syn the open ones would count as new.
	return tables.AppendUnique("nat", "PREROUTING", "-p", "tcp", "--syn", "-j", "DNAT", "--to-destination", secondAddress)
}
