//go:build e2e

package aws

import (
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	classictypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/test/internal/rehearsal"
)

// These addresses are meant for documentation. A cluster has at most one public balancer of each kind, to which moto gives none.
var (
	publicBalancer = netip.MustParseAddr("203.0.113.1")
	publicClassic  = netip.MustParseAddr("203.0.113.3")
)

// cloud translates an account with one cluster for the rehearsal.
func (i inventory) cloud() (c rehearsal.Cloud) {
	for _, s := range i.servers {
		c.Machines = append(c.Machines, i.machine(s))
	}
	addresses := map[string][]netip.Addr{}
	balancerNames := rehearsal.Zone{Name: "elb.amazonaws.com"}
	for _, b := range i.balancers {
		// One that a Service asked for has no security group. It is not rehearsed.
		if len(b.SecurityGroups) == 0 {
			continue
		}
		translated := i.balancer(b)
		c.Balancers = append(c.Balancers, translated)
		address := translated.Address
		if translated.Public.IsValid() {
			address = translated.Public
		}
		addresses[*b.DNSName] = []netip.Addr{address}
		balancerNames.Records = append(balancerNames.Records, rehearsal.Record{Name: *b.DNSName, Addresses: addresses[*b.DNSName]})
	}
	for _, b := range i.classics {
		c.Balancers = append(c.Balancers, i.classic(b))
		balancerNames.Records = append(balancerNames.Records, rehearsal.Record{Name: *b.DNSName, Addresses: []netip.Addr{publicClassic}})
	}

	c.Zones = append(c.Zones, balancerNames)
	for _, z := range i.zones {
		zone := rehearsal.Zone{Name: z.name, Private: len(z.vpcs) > 0}
		for name, target := range z.aliases {
			zone.Records = append(zone.Records, rehearsal.Record{Name: name, Addresses: addresses[target]})
		}
		slices.SortFunc(zone.Records, func(a, b rehearsal.Record) int { return strings.Compare(a.Name, b.Name) })
		if !zone.Private || slices.ContainsFunc(i.servers, func(s server) bool { return slices.Contains(z.vpcs, *s.VpcId) }) {
			c.Zones = append(c.Zones, zone)
		}
	}
	return c
}

func (i inventory) machine(s server) rehearsal.Machine {
	m := rehearsal.Machine{
		ID:        *s.InstanceId,
		Hostname:  s.hostname(),
		Interface: i.attach(s.address(), s.groups),
		UserData:  s.userData,
		Metadata: rehearsal.FlatcarMetadata(
			"COREOS_EC2_INSTANCE_ID="+*s.InstanceId,
			"COREOS_EC2_INSTANCE_TYPE="+string(s.InstanceType),
			"COREOS_EC2_AVAILABILITY_ZONE="+*s.Placement.AvailabilityZone,
		),
	}
	if s.PublicIpAddress != nil {
		m.Public = netip.MustParseAddr(*s.PublicIpAddress)
	}
	for _, volume := range i.volumes {
		for _, attachment := range volume.Attachments {
			if *attachment.InstanceId == m.ID {
				m.Volumes = append(m.Volumes, rehearsal.Volume{ID: *volume.VolumeId, Device: *attachment.Device, Bytes: int64(*volume.Size) << 30})
			}
		}
	}
	return m
}

func (i inventory) classic(b classictypes.LoadBalancerDescription) rehearsal.Balancer {
	translated := rehearsal.Balancer{Interface: i.attach(i.addressOfClassic(b), b.SecurityGroups)}
	translated.Public = publicClassic
	for _, l := range b.ListenerDescriptions {
		forward := rehearsal.Listener{Port: uint16(l.Listener.LoadBalancerPort)}
		if check := b.HealthCheck; check != nil {
			forward.Check.Delay = time.Duration(aws.ToInt32(check.Interval)*aws.ToInt32(check.UnhealthyThreshold)) * time.Second
		}
		for _, s := range i.servers {
			if slices.ContainsFunc(b.Instances, func(member classictypes.Instance) bool { return *member.InstanceId == *s.InstanceId }) {
				forward.Targets = append(forward.Targets, netip.AddrPortFrom(s.address(), uint16(*l.Listener.InstancePort)))
			}
		}
		translated.Listeners = append(translated.Listeners, forward)
	}
	return translated
}

func (i inventory) addressOfClassic(b classictypes.LoadBalancerDescription) netip.Addr {
	return api.Host(i.subnets[slices.Min(b.Subnets)], 2)
}

func (i inventory) balancer(b balancer) rehearsal.Balancer {
	translated := rehearsal.Balancer{Interface: i.attach(i.addressOf(b), b.SecurityGroups)}
	if b.Scheme != elbtypes.LoadBalancerSchemeEnumInternal {
		translated.Public = publicBalancer
	}
	for _, l := range b.listeners {
		forward := rehearsal.Listener{Port: uint16(l.port)}
		if protocol := l.group.HealthCheckProtocol; protocol != elbtypes.ProtocolEnumTcp {
			forward.Check = rehearsal.HealthCheck{Scheme: strings.ToLower(string(protocol)), Path: aws.ToString(l.group.HealthCheckPath)}
		}
		forward.Check.Delay = time.Duration(*l.group.HealthCheckIntervalSeconds**l.group.UnhealthyThresholdCount) * time.Second
		for _, s := range i.servers {
			id := *s.InstanceId
			if l.group.TargetType == elbtypes.TargetTypeEnumIp {
				id = *s.PrivateIpAddress
			}
			if slices.Contains(l.targets, id) && b.serves(*s.Placement.AvailabilityZone) {
				forward.Targets = append(forward.Targets, netip.AddrPortFrom(s.address(), uint16(*l.group.Port)))
			}
		}
		translated.Listeners = append(translated.Listeners, forward)
	}
	return translated
}

// serves reports whether the balancer has a subnet in a zone. It sends nothing to any other.
func (b balancer) serves(zone string) bool {
	return slices.ContainsFunc(b.AvailabilityZones, func(z elbtypes.AvailabilityZone) bool { return *z.ZoneName == zone })
}

// addressOf gives a balancer an address that no instance gets, as moto gives it none.
func (i inventory) addressOf(b balancer) netip.Addr {
	return api.Host(i.subnets[*b.AvailabilityZones[0].SubnetId], 3)
}

// attach gives an interface the rules of its security groups.
func (i inventory) attach(address netip.Addr, groups []string) rehearsal.Interface {
	attached := rehearsal.Interface{Address: address}
	for _, r := range i.rules {
		if !slices.Contains(groups, *r.GroupId) {
			continue
		}
		var rule rehearsal.Rule
		if *r.IpProtocol != "-1" {
			rule = rehearsal.Rule{Protocol: *r.IpProtocol, FirstPort: uint16(max(*r.FromPort, 0)), LastPort: uint16(max(*r.ToPort, 0))}
		}
		switch {
		case r.CidrIpv4 != nil:
			rule.Peers = []netip.Prefix{netip.MustParsePrefix(*r.CidrIpv4)}
		case r.ReferencedGroupInfo != nil:
			rule.Peers = i.members(*r.ReferencedGroupInfo.GroupId)
		}
		if aws.ToBool(r.IsEgress) {
			attached.Egress = append(attached.Egress, rule)
		} else {
			attached.Ingress = append(attached.Ingress, rule)
		}
	}
	return attached
}

func (i inventory) members(group string) (members []netip.Prefix) {
	for _, s := range i.servers {
		if slices.Contains(s.groups, group) {
			members = append(members, rehearsal.Only(s.address()))
		}
	}
	for _, b := range i.balancers {
		if slices.Contains(b.SecurityGroups, group) {
			members = append(members, rehearsal.Only(i.addressOf(b)))
		}
	}
	for _, b := range i.classics {
		if slices.Contains(b.SecurityGroups, group) {
			members = append(members, rehearsal.Only(i.addressOfClassic(b)))
		}
	}
	return members
}

func (s server) address() netip.Addr { return netip.MustParseAddr(*s.PrivateIpAddress) }

// hostname is also the name of the Node.
func (s server) hostname() string { return "ip-" + strings.ReplaceAll(*s.PrivateIpAddress, ".", "-") }
