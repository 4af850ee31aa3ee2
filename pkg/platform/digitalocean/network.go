package digitalocean

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/digitalocean/godo"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/digitalocean/internal/account"
)

var _ platform.SlowBalancer = (*Platform)(nil)

// healthCheck is the one that a balancer has for all its ports.
var healthCheck = godo.HealthCheck{
	Protocol: "https", Port: api.APIPort, Path: "/readyz", CheckIntervalSeconds: 5, ResponseTimeoutSeconds: 5, HealthyThreshold: 2, UnhealthyThreshold: 2,
}

var balancedPorts = []int{api.APIPort, api.JournalPort, 80, 443}

// BalancerDelay implements platform.SlowBalancer.
func (*Platform) BalancerDelay() time.Duration {
	return time.Duration(healthCheck.UnhealthyThreshold*healthCheck.CheckIntervalSeconds+healthCheck.ResponseTimeoutSeconds) * time.Second
}

func (l *layout) missingTags() []string {
	return slices.DeleteFunc(l.marks.Tags(), func(name string) bool {
		return slices.ContainsFunc(l.found.Tags, func(t godo.Tag) bool { return t.Name == name })
	})
}

func (l *layout) makeTags(ctx context.Context) error {
	for _, name := range l.missingTags() {
		_, err := account.Create(ctx,
			func() (*godo.Tag, *godo.Response, error) {
				return l.api.Tags.Create(ctx, &godo.TagCreateRequest{Name: name})
			},
			func() ([]godo.Tag, error) { return account.All(ctx, l.api.Tags.List) },
			func(t godo.Tag) bool { return t.Name == name })
		if err != nil {
			return fmt.Errorf("creating the tag %s: %w", name, err)
		}
	}
	return nil
}

func rangeOf(vpc *godo.VPC) netip.Prefix {
	prefix, _ := netip.ParsePrefix(vpc.IPRange) // the zero value overlaps nothing
	return prefix
}

// vpcID is empty until the cluster has a VPC.
func (l *layout) vpcID() string {
	if len(l.found.VPCs) > 0 {
		return l.found.VPCs[0].ID
	}
	return l.settings.VPCUUID
}

func (l *layout) makeVPC(ctx context.Context) error {
	if l.vpcID() != "" {
		return nil
	}
	region := l.settings.Region
	vpcs, err := account.All(ctx, l.api.VPCs.List)
	if err != nil {
		return err
	}
	// A region's first VPC becomes its default, which can never be deleted. That must not be ours.
	if !slices.ContainsFunc(vpcs, func(v *godo.VPC) bool { return v.RegionSlug == region && v.Default }) {
		if _, err := l.createVPC(ctx, godo.VPCCreateRequest{Name: "default-" + region, RegionSlug: region}); err != nil {
			return err
		}
	}
	vpc, err := l.createVPC(ctx, godo.VPCCreateRequest{Name: l.marks.Name(), RegionSlug: region, Description: account.VPCDescription, IPRange: l.Site.MachineNetwork[0].String()})
	l.found.VPCs = append(l.found.VPCs, vpc)
	return err
}

func (l *layout) createVPC(ctx context.Context, request godo.VPCCreateRequest) (*godo.VPC, error) {
	l.log.Infof("Creating the VPC %s", request.Name)
	vpc, err := account.Create(ctx,
		func() (**godo.VPC, *godo.Response, error) {
			vpc, response, err := l.api.VPCs.Create(ctx, &request)
			return &vpc, response, err
		},
		func() ([]*godo.VPC, error) { return account.All(ctx, l.api.VPCs.List) },
		func(v *godo.VPC) bool { return v.Name == request.Name })
	if err != nil {
		return nil, fmt.Errorf("creating the VPC %s: %w", request.Name, err)
	}
	return vpc, nil
}

// makeBalancer does not wait for its address, which takes minutes.
func (l *layout) makeBalancer(ctx context.Context) error {
	if len(l.found.Balancers) > 0 {
		return nil
	}
	request := godo.LoadBalancerRequest{
		Name: l.marks.Name(), Region: l.settings.Region, VPCUUID: l.vpcID(), Type: godo.LoadBalancerTypeRegional,
		Tag: l.marks.Tag(account.Master), HealthCheck: &healthCheck,
		// The default of a minute would end a quiet watch.
		HTTPIdleTimeoutSeconds: new(uint64(600)),
	}
	for _, port := range balancedPorts {
		request.ForwardingRules = append(request.ForwardingRules, godo.ForwardingRule{EntryProtocol: "tcp", EntryPort: port, TargetProtocol: "tcp", TargetPort: port})
	}
	l.log.Infof("Creating the balancer %s", request.Name)
	balancer, err := account.Create(ctx,
		func() (*godo.LoadBalancer, *godo.Response, error) { return l.api.LoadBalancers.Create(ctx, &request) },
		func() ([]godo.LoadBalancer, error) { return account.All(ctx, l.api.LoadBalancers.List) },
		func(b godo.LoadBalancer) bool { return b.Name == request.Name })
	if err != nil {
		return fmt.Errorf("creating the balancer: %w", err)
	}
	l.found.Balancers = append(l.found.Balancers, balancer)
	return nil
}

// firewalls are described in docs/digitalocean.md. A droplet gets what any of its firewalls admits.
func (l *layout) firewalls(balancerID string) []godo.FirewallRequest {
	anywhere := []string{"0.0.0.0/0", "::/0"}
	world, nodes := godo.Sources{Addresses: anywhere}, godo.Sources{Tags: []string{l.marks.Tag(account.Node)}}
	masters := godo.Sources{Tags: []string{l.marks.Tag(account.Master), l.marks.Tag(account.Bootstrap)}}
	admit := func(from godo.Sources, protocol string, ports ...string) (rules []godo.InboundRule) {
		for _, port := range ports {
			rules = append(rules, godo.InboundRule{Protocol: protocol, PortRange: port, Sources: &from})
		}
		return rules
	}
	of := func(role string, rules ...[]godo.InboundRule) godo.FirewallRequest {
		f := godo.FirewallRequest{Name: l.marks.Firewall(role), Tags: []string{l.marks.Tag(role)}, InboundRules: slices.Concat(rules...)}
		// Without these, nothing leaves a droplet that has a firewall.
		// ICMP is left out: the API's description requires ports for it, and users report that the API refuses them.
		for _, protocol := range []string{"tcp", "udp"} {
			f.OutboundRules = append(f.OutboundRules, godo.OutboundRule{Protocol: protocol, PortRange: "1-65535", Destinations: &godo.Destinations{Addresses: anywhere}})
		}
		return f
	}
	ssh := nodes
	if len(l.Config.SSHKeys()) > 0 {
		ssh = world
	}
	var balanced []string
	for _, port := range balancedPorts {
		balanced = append(balanced, strconv.Itoa(port))
	}
	all := []godo.FirewallRequest{
		of(account.Node, admit(ssh, "tcp", "22"), admit(masters, "tcp", "443", "10256", "19531"),
			admit(nodes, "tcp", "9000-9999", "10250", "30000-32767"), admit(nodes, "udp", "4789", "9000-9999", "30000-32767")),
		of(account.Master, admit(nodes, "tcp", "6443", "10257", "10259", "22623"), admit(masters, "tcp", "2379-2380"),
			admit(godo.Sources{LoadBalancerUIDs: []string{balancerID}}, "tcp", balanced...)),
	}
	if !l.BootstrapGone {
		// It is among the addresses of api-int, so it must refuse a call to 6443 and not leave it unanswered.
		all = append(all, of(account.Bootstrap, admit(world, "tcp", "22", "19531"), admit(nodes, "tcp", "6443", "22623")))
	}
	return all
}

// makeFirewalls also puts back the rules of those that exist, and returns when all are in force.
func (l *layout) makeFirewalls(ctx context.Context) (err error) {
	for _, request := range l.firewalls(l.found.Balancers[0].ID) {
		is := func(f godo.Firewall) bool { return f.Name == request.Name }
		firewall, exists := account.Find(l.found.Firewalls, is)
		if exists {
			_, _, err = l.api.Firewalls.Update(ctx, firewall.ID, &request)
		} else {
			l.log.Infof("Creating the firewall %s", request.Name)
			firewall, err = account.Create(ctx,
				func() (*godo.Firewall, *godo.Response, error) { return l.api.Firewalls.Create(ctx, &request) },
				func() ([]godo.Firewall, error) { return account.All(ctx, l.api.Firewalls.List) }, is)
		}
		if err == nil {
			err = l.awaitFirewall(ctx, firewall.ID)
		}
		if err != nil {
			return fmt.Errorf("setting up the firewall %s: %w", request.Name, err)
		}
	}
	return nil
}

func (l *layout) awaitFirewall(ctx context.Context, id string) error {
	return account.Await(ctx, "its rules to take effect", func() (bool, error) {
		firewall, _, err := l.api.Firewalls.Get(ctx, id)
		if err == nil && firewall.Status == "failed" {
			err = errors.New("DigitalOcean could not apply them")
		}
		return err == nil && firewall.Status == "succeeded", err
	})
}
