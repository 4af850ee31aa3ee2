package openstack

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/flavors"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/networks"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/openstack/internal/cloud"
	"github.com/installer/installer/pkg/platform/openstack/internal/owned"
	"github.com/installer/installer/pkg/terraform"
)

// Places in the machine network. The service machine must know its masters before any
// port exists, so their addresses are ours to choose; Neutron chooses those of workers and further masters.
const (
	routerIndex      = 1
	serviceIndex     = 2
	bootstrapIndex   = 3
	firstMasterIndex = 4
)

// role decides a server's security group and its least size.
type role string

const (
	serviceRole   role = "service"
	bootstrapRole role = "bootstrap"
	masterRole    role = "master"
	workerRole    role = "worker"
)

// layout is a cluster with its names looked up in the cloud. Making one creates nothing.
type layout struct {
	platform.Cluster
	settings *installconfig.OpenStack
	cloud    *cloud.Cloud
	// existing is what earlier runs made.
	existing owned.Items
	trunks   bool
	external networks.Network
	// image has no ID while it is yet to be uploaded.
	image images.Image
	// unrecorded and forget are set by compareState.
	unrecorded unrecordedVariable
	forget     []string

	service, bootstrap server
	nodes              []server
	// firstFree begins the addresses that Neutron gives out.
	firstFree netip.Addr
}

type server struct {
	api.Machine
	spec
	role   role
	flavor flavors.Flavor
	// address is zero where Neutron is to choose it.
	address netip.Addr
}

// hasServer is false for a server that failed before it ever ran.
func (l *layout) hasServer(name string) bool {
	return slices.ContainsFunc(l.existing.Of(owned.Server).Named(name), func(item owned.Item) bool { return !item.Failed })
}

func (p *Platform) layOut(ctx context.Context, cluster platform.Cluster) (*layout, error) {
	c, err := p.open(ctx, cluster.Metadata.OpenStack)
	if err != nil {
		return nil, err
	}
	l := &layout{Cluster: cluster, settings: cluster.Config.Platform.OpenStack, cloud: c}
	if l.trunks, err = c.HasTrunks(ctx); err != nil {
		return nil, err
	}
	if err := l.findExisting(ctx); err != nil {
		return nil, err
	}
	return l, errors.Join(l.findExternalNetwork(ctx), l.placeServers(ctx), l.findImage(ctx))
}

func (l *layout) name(suffix string) string { return l.Metadata.InfraID + "-" + suffix }

func (l *layout) mark(more ...string) owned.Mark { return owned.MarkOf(l.Metadata.InfraID, more...) }

func (l *layout) network() netip.Prefix { return l.Site.MachineNetwork[0] }

// servers are all that the cluster should have now.
func (l *layout) servers() []server {
	all := slices.Clone(l.nodes)
	if !l.settings.UserManaged() {
		all = slices.Insert(all, 0, l.service)
	}
	if !l.BootstrapGone {
		all = append(all, l.bootstrap)
	}
	return all
}

// newNodes are the masters and workers that are yet to be made.
func (l *layout) newNodes() []server {
	return slices.DeleteFunc(slices.Clone(l.nodes), func(s server) bool { return l.hasServer(s.Name) })
}

func (l *layout) masters() []server {
	return slices.DeleteFunc(slices.Clone(l.nodes), func(s server) bool { return s.role != masterRole })
}

// missing are the servers that do not have their resource of a kind yet.
func (l *layout) missing(kind owned.Kind) []server {
	return slices.DeleteFunc(l.servers(), func(s server) bool { return l.existing.Has(kind, s.Name) })
}

func (l *layout) findExisting(ctx context.Context) error {
	marked, err := owned.List(ctx, l.cloud)
	l.existing = marked.With(l.mark()...)
	return err
}

func (l *layout) findExternalNetwork(ctx context.Context) error {
	all, err := l.cloud.ExternalNetworks(ctx)
	if err == nil {
		l.external, err = choose("platform.openstack.externalNetwork", "external network", l.settings.ExternalNetwork, all, func(n networks.Network) string { return n.Name })
	}
	return err
}

func (l *layout) placeServers(ctx context.Context) error {
	offered, err := l.cloud.Flavors(ctx)
	if err != nil {
		return err
	}
	var problems findings
	for _, machine := range l.Machines {
		s := server{Machine: machine, role: workerRole}
		if s.spec, err = machines.DecodeSpec[spec](machine.Spec); err != nil {
			return fmt.Errorf("machine %s: %w", machine.Name, err)
		}
		if machine.Name == l.name(string(serviceRole)) {
			return fmt.Errorf("%s is the service machine's name; give that Machine another", machine.Name)
		}
		if machine.Pool == api.MasterPool {
			s.role = masterRole
		}
		s.flavor, err = choose("pool "+s.Pool, "flavor", s.Flavor, offered, func(f flavors.Flavor) string { return f.Name })
		problems.add(err)
		l.nodes = append(l.nodes, s)
	}

	applied, err := terraform.Module[clusterVariables, clusterOutputs]{Dir: l.Dir, State: terraform.ClusterState}.Applied()
	problems.add(err)
	l.placeMasters(applied.Network.FirstFree)

	// There is no default flavor, so these two take the settings of a machine that the user described.
	smallest := slices.MinFunc(l.nodes, func(a, b server) int { return cloud.CompareFlavors(a.flavor, b.flavor) })
	l.bootstrap, l.service = l.like(l.masters()[0], bootstrapRole, bootstrapIndex), l.like(smallest, serviceRole, serviceIndex)
	// It alone faces the outside, and the user's groups were meant for nodes.
	l.service.AdditionalSecurityGroupIDs = nil
	l.keepService(applied, offered)
	return problems.err()
}

// placeMasters gives new masters the addresses below the subnet's allocation pool, which stays as it was first made.
func (l *layout) placeMasters(firstFree netip.Addr) {
	if l.firstFree = firstFree; !l.network().Contains(firstFree) {
		l.firstFree = api.Host(l.network(), firstMasterIndex+len(l.masters()))
	}
	ports, next := l.existing.Of(owned.Port), api.Host(l.network(), firstMasterIndex)
	for n, s := range l.nodes {
		for slices.ContainsFunc(ports, func(port owned.Item) bool { return port.Address == next }) {
			next = next.Next()
		}
		switch own := ports.Named(s.Name); {
		case s.role != masterRole:
		case len(own) > 0:
			l.nodes[n].address = own[0].Address
		case next.Less(l.firstFree):
			l.nodes[n].address, next = next, next.Next()
		}
	}
}

// keepService leaves the service machine as it was first described, whichever pool is the smallest now.
func (l *layout) keepService(applied clusterVariables, offered []flavors.Flavor) {
	earlier, found := applied.Machines[l.service.Name]
	if !found {
		return
	}
	l.service.AvailabilityZone, l.service.RootVolume = earlier.Zone, nil
	if earlier.RootVolume != nil {
		l.service.RootVolume = &volumeSpec{earlier.RootVolume.Size, earlier.RootVolume.Type, earlier.RootVolume.Zone}
	}
	if i := slices.IndexFunc(offered, func(f flavors.Flavor) bool { return f.ID == earlier.FlavorID }); i >= 0 {
		l.service.flavor = offered[i]
	}
}

func (l *layout) like(model server, r role, index int) server {
	model.Machine = api.Machine{Name: l.name(string(r)), Pool: string(r)}
	model.role, model.address = r, api.Host(l.network(), index)
	return model
}
