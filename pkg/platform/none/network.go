package none

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"text/template"

	data "github.com/installer/installer/data/none"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
)

// placeholder begins what stands for an address that the config lacks. HAProxy and dnsmasq refuse to start with one.
const placeholder = "ADDRESS-OF-"

// network is what the templates see.
type network struct {
	Domain, Balancer          string
	Bootstrap, Masters, Nodes []installconfig.Host
	Leases                    []installconfig.Host
}

// NetworkFiles implements platform.NetworkWriter.
func (Platform) NetworkFiles(config *installconfig.Config) (files []api.File, unset []string, err error) {
	view, unset := describeNetwork(config)
	for _, name := range []string{"dns.zone", "dnsmasq.conf", "haproxy.cfg"} {
		parsed, err := template.ParseFS(data.FS, "network/"+name)
		if err != nil {
			return nil, nil, err
		}
		var text bytes.Buffer
		if err := parsed.Execute(&text, view); err != nil {
			return nil, nil, err
		}
		files = append(files, api.File{Path: path.Join(platform.NetworkFolder, name), Data: text.Bytes()})
	}
	return files, unset, nil
}

func describeNetwork(config *installconfig.Config) (view network, unset []string) {
	none := config.Platform.None
	view = network{Domain: config.ClusterDomain(), Balancer: cmp.Or(none.BalancerAddress, placeholder+"balancer")}
	if none.BalancerAddress == "" {
		unset = append(unset, "platform.none.balancerAddress")
	}
	hosts := withUnlisted(config)
	if slices.ContainsFunc(hosts, func(h installconfig.Host) bool { return h.Address == "" }) {
		unset = append(unset, "every machine's address in platform.none.hosts")
	}
	for _, host := range hosts {
		if host.MACAddress != "" && host.Address != "" {
			view.Leases = append(view.Leases, host)
		}
		host.Address = cmp.Or(host.Address, placeholder+host.Name)
		switch host.Role {
		case api.BootstrapPool:
			view.Bootstrap = append(view.Bootstrap, host)
		case api.MasterPool:
			view.Masters, view.Nodes = append(view.Masters, host), append(view.Nodes, host)
		default:
			view.Nodes = append(view.Nodes, host)
		}
	}
	return view, unset
}

// withUnlisted adds to the config's hosts a stand-in for each machine that the cluster needs besides them.
func withUnlisted(config *installconfig.Config) []installconfig.Host {
	hosts := slices.Clone(config.Platform.None.Hosts)
	taken, listed := map[string]bool{}, map[string]int{}
	for _, host := range hosts {
		taken[host.Name] = true
		listed[host.Role]++
	}
	for _, pool := range append([]installconfig.Pool{{Name: api.BootstrapPool, Replicas: 1}, config.ControlPlane}, config.Compute...) {
		for n := 0; listed[pool.Name] < pool.Replicas; n++ {
			if name := fmt.Sprintf("%s-%d", pool.Name, n); !taken[name] {
				hosts = append(hosts, installconfig.Host{Name: name, Role: pool.Name})
				listed[pool.Name]++
			}
		}
	}
	return hosts
}
