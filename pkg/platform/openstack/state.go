package openstack

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/internal/tofu"
	"github.com/installer/installer/pkg/platform/openstack/internal/owned"
	"github.com/installer/installer/pkg/terraform"
)

// The provider's types that the installer must tell apart.
const (
	ruleType        = "openstack_networking_secgroup_rule_v2"
	associationType = "openstack_networking_floatingip_associate_v2"
)

// checkState refuses a directory that has no state for a cluster that exists. An apply makes the file before anything else.
func (l *layout) checkState() error {
	if _, err := os.Stat(filepath.Join(l.Dir, terraform.ClusterState)); err == nil {
		return nil
	}
	var names []string
	for _, r := range slices.Concat(l.existing.Of(owned.Server), l.existing.Of(owned.Network)).Resources(l.cloud) {
		names = append(names, r.String())
	}
	return tofu.RefuseUnrecorded(names, "this directory has no such file; bring it from the directory that made the cluster, or run `destroy cluster`")
}

// compareState sets l.unrecorded to what OpenTofu must import, and l.forget to what must leave
// the state: every server, volume and trunk, the ports of the nodes that have a server, and what is gone.
func (l *layout) compareState(ctx context.Context) error {
	m, err := l.findManaged(ctx)
	if err != nil {
		return err
	}
	ids, err := tofu.ClusterState(l.Dir).IDs()
	if err != nil {
		return err
	}
	recorded := map[string]bool{}
	l.forget = nil
	for address, id := range ids {
		switch {
		// An association has the ID of its floating IP, which may be the user's.
		case strings.HasPrefix(address, associationType+"."):
		case slices.ContainsFunc(m.items, func(item owned.Item) bool { return item.ID == id }):
			recorded[id] = true
		default:
			l.forget = append(l.forget, address)
		}
	}
	l.unrecorded = m.unrecorded(l, recorded)
	return nil
}

// managed is what exists of the resources that the cluster module describes.
type managed struct {
	items, rules, interfaces owned.Items
}

func (l *layout) findManaged(ctx context.Context) (managed, error) {
	var m managed
	for _, item := range l.existing {
		isNew := slices.ContainsFunc(l.newNodes(), func(s server) bool { return s.Name == item.Name })
		switch item.Kind {
		case owned.Server, owned.Volume, owned.Trunk, owned.Image:
		case owned.Port:
			if isNew || item.Name == l.service.Name {
				m.items = append(m.items, item)
			}
		default:
			m.items = append(m.items, item)
		}
	}
	for _, group := range m.items.Of(owned.SecurityGroup) {
		rules, err := owned.IngressRules(ctx, l.cloud, group.ID)
		if err != nil {
			return m, err
		}
		m.rules = append(m.rules, rules...)
	}
	for _, router := range m.items.Of(owned.Router) {
		for _, subnet := range m.items.Of(owned.Subnet) {
			ids, err := owned.Interfaces(ctx, l.cloud, router.ID, subnet.ID)
			if err != nil {
				return m, err
			}
			for _, id := range ids {
				m.interfaces = append(m.interfaces, owned.Item{ID: id})
			}
		}
	}
	m.items = slices.Concat(m.items, m.rules, m.interfaces)
	return m, nil
}

func (m managed) unrecorded(l *layout, recorded map[string]bool) unrecordedVariable {
	// one gives the ID to import for a resource, unless the state has one of the candidates.
	one := func(candidates owned.Items) string {
		if len(candidates) == 0 || slices.ContainsFunc(candidates, func(item owned.Item) bool { return recorded[item.ID] }) {
			return ""
		}
		return candidates[0].ID
	}
	byName := func(items owned.Items) map[string]string {
		ids := map[string]string{}
		for _, item := range items {
			if id := one(items.Named(item.Name)); id != "" {
				ids[item.Name] = id
			}
		}
		return ids
	}
	v := unrecordedVariable{
		Network: one(m.items.Of(owned.Network)), Subnet: one(m.items.Of(owned.Subnet)),
		Router: one(m.items.Of(owned.Router)), RouterInterface: one(m.interfaces), ServerGroup: one(m.items.Of(owned.ServerGroup)),
		Rules: byName(m.rules), Ports: byName(m.items.Of(owned.Port)),
		SecurityGroups: map[string]string{},
	}
	if !l.settings.APIFloatingIP.IsValid() {
		v.FloatingIP = one(m.items.Of(owned.FloatingIP))
	}
	for _, r := range []role{serviceRole, masterRole, workerRole} {
		if id := one(m.items.Of(owned.SecurityGroup).Named(l.name(string(r)))); id != "" {
			v.SecurityGroups[string(r)] = id
		}
	}
	return v
}

// removeLeftovers deletes the parts of machines that have no server.
func (l *layout) removeLeftovers(ctx context.Context, log logrus.FieldLogger) error {
	if !slices.ContainsFunc(l.existing, l.isLeftover) {
		return nil
	}
	return l.remove(ctx, log, l.isLeftover)
}

func (l *layout) isLeftover(item owned.Item) bool {
	if item.Kind == owned.Server {
		return item.Failed
	}
	inUse := slices.ContainsFunc(l.existing.Named(item.Name), func(part owned.Item) bool { return part.Device != "" || part.Status == "in-use" })
	if l.hasServer(item.Name) || inUse {
		return false
	}
	// The bootstrap module imports nothing, and its port has a fixed address.
	if item.Name == l.bootstrap.Name {
		return true
	}
	// A new server takes over its port, but needs a volume fresh from the image, and the provider cannot import a trunk.
	if slices.ContainsFunc(l.servers(), func(s server) bool { return s.Name == item.Name }) {
		return item.Kind == owned.Volume || item.Kind == owned.Trunk
	}
	// Until the cluster runs, no lease keeps out another installer, which may be making machines that this directory lacks.
	return l.BootstrapGone && (item.Kind == owned.Volume || item.Kind == owned.Trunk || item.Kind == owned.Port)
}

// remove deletes some of the cluster's items until none of them is left, and brings l.existing up to date.
func (l *layout) remove(ctx context.Context, log logrus.FieldLogger, chosen func(owned.Item) bool) error {
	return platform.Destroy(ctx, log, func(ctx context.Context) ([]platform.Resource, error) {
		err := l.findExisting(ctx)
		return slices.DeleteFunc(slices.Clone(l.existing), func(item owned.Item) bool { return !chosen(item) }).Resources(l.cloud), err
	})
}
