package installconfig

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

// Local is the platform of containers on the installer's own host.
type Local struct {
	// What the cluster shares with this host.
	Host *LocalHost `json:"host,omitempty"`
}

// LocalHost is what a local cluster shares with its host.
type LocalHost struct {
	// Folders of this host that every node has. They cannot change once the
	// cluster exists, and `destroy cluster` leaves what is in them.
	Mounts []LocalMount `json:"mounts,omitempty"`

	// TCP ports of this host that lead into the cluster.
	Ports []LocalPort `json:"ports,omitempty"`

	// The ports of registries on this host's loopback address. With 5001, nodes
	// pull `localhost:5001/app` from there, over plain HTTP.
	RegistryPorts []int `json:"registryPorts,omitempty"`
}

// LocalMount is a folder of the host.
type LocalMount struct {
	// The folder on this host. A relative path starts at the install directory.
	HostPath string `json:"hostPath" schema:"required"`

	// Where nodes have it, and so the path of a pod's hostPath volume.
	NodePath string `json:"nodePath" schema:"required"`

	// Whether the mount is read-only.
	ReadOnly bool `json:"readOnly,omitempty"`
}

// LocalPort is a port of the host.
type LocalPort struct {
	// The port on this host.
	HostPort int `json:"hostPort" schema:"required"`

	// Where it leads: 80 or 443 for ingress, or a Service's NodePort.
	NodePort int `json:"nodePort" schema:"required"`

	// The address of this host to take connections at, or 0.0.0.0 for all. The
	// default is 127.0.0.1.
	Address string `json:"address,omitempty"`
}

// IsIngress reports whether the port leads to ingress.
func (p LocalPort) IsIngress() bool { return p.NodePort == 80 || p.NodePort == 443 }

// Shared returns Host, or nothing if there is none. l may be nil.
func (l *Local) Shared() LocalHost {
	if l == nil || l.Host == nil {
		return LocalHost{}
	}
	return *l.Host
}

func (*Local) traits() platformTraits {
	// The first nine addresses and the broadcast address are the platform's own.
	return platformTraits{replicas: 1, reservedAddresses: 10, ownsNetwork: true}
}

func (l *Local) fixed() Platform {
	return Platform{Local: &Local{Host: &LocalHost{Mounts: l.Shared().Mounts}}}
}

// systemFolders are those that a node needs for itself, or cleans.
var systemFolders = strings.Fields(`/bin /boot /dev /etc /home/core /lib /lib64 /opt/cluster /opt/cni /proc /run /sbin /sys /tmp /usr
	/var/lib/cluster-agent /var/lib/cluster-balancer /var/lib/containerd /var/lib/etcd /var/lib/kubelet /var/lib/systemd /var/log /var/run /var/tmp`)

func overlap(a, b string) bool {
	a, b = strings.TrimSuffix(a, "/")+"/", b+"/"
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}

func (l *Local) complete(r *report, _ *Config, _ Defaults) {
	const at = "platform.local.host"
	host, taken := l.Shared(), slices.Clone(systemFolders)
	for i, mount := range host.Mounts {
		field, folder := schema.Index(at+".mounts", i)+".nodePath", path.Clean(mount.NodePath)
		if !path.IsAbs(folder) || strings.ContainsAny(folder, " \t\n\\") {
			r.errorf(field, "must be an absolute path without spaces, such as /mnt/data")
		} else if n := slices.IndexFunc(taken, func(other string) bool { return overlap(folder, other) }); n >= 0 {
			r.errorf(field, "overlaps %s, which is in use; choose a path such as /mnt/data", taken[n])
		}
		host.Mounts[i].NodePath, taken = folder, append(taken, folder)
	}
	used := map[int]bool{}
	checkPort := func(field string, port int) {
		if port < 1 || port > 65535 {
			r.errorf(field, "must be from 1 to 65535")
		} else if used[port] {
			r.errorf(field, "this port of the host is given twice; keep one")
		}
		used[port] = true
	}
	for i, port := range host.Ports {
		field := schema.Index(at+".ports", i)
		checkPort(field+".hostPort", port.HostPort)
		if !port.IsIngress() && (port.NodePort < 30000 || port.NodePort > 32767) {
			r.errorf(field+".nodePort", "must be 80, 443, or a NodePort from 30000 to 32767")
		}
		host.Ports[i].Address = cmp.Or(port.Address, "127.0.0.1")
		checkIPv4(r, field+".address", host.Ports[i].Address)
	}
	for i, port := range host.RegistryPorts {
		checkPort(schema.Index(at+".registryPorts", i), port)
	}
}

func (l *Local) redacted() Platform { return Platform{Local: l} }

// PlainRegistry is a registry that nodes reach over plain HTTP.
type PlainRegistry struct {
	// Name is how images name it.
	Name    string
	Address netip.AddrPort
}

// PlainRegistries returns those of a valid config, as placed on a site.
func (c *Config) PlainRegistries(site api.Site) (registries []PlainRegistry) {
	for _, port := range c.Platform.Local.Shared().RegistryPorts {
		for _, network := range site.MachineNetwork {
			registries = append(registries, PlainRegistry{fmt.Sprint("localhost:", port), netip.AddrPortFrom(api.Host(network, 1), uint16(port))})
		}
	}
	return registries
}

// ApplicationURLs returns where a browser on this host reaches an Ingress whose host is NAME.apps.localhost.
func (c *Config) ApplicationURLs() (urls []string) {
	for _, port := range c.Platform.Local.Shared().Ports {
		if scheme := map[int]string{80: "http", 443: "https"}[port.NodePort]; scheme != "" && (port.Address == "127.0.0.1" || port.Address == "0.0.0.0") {
			urls = append(urls, fmt.Sprintf("%s://NAME.apps.localhost:%d", scheme, port.HostPort))
		}
	}
	return urls
}
