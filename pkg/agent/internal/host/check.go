package host

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/api"
)

var (
	// programs are run by the agent, containerd, kubelet and kube-proxy.
	programs = []string{"ctr", "iptables", "iptables-restore", "iptables-save", "journalctl", "mount", "runc", "systemctl", "systemd-run", "umount"}
	modules  = []string{"nf_conntrack", "nf_nat", "overlay", "xt_comment", "xt_conntrack", "xt_statistic"}
	// podNetworkModules are for our own pod network and its NetworkPolicies.
	podNetworkModules = []string{"bridge", "ip_set_hash_ip", "ip_set_hash_net", "veth", "vxlan", "xt_physdev", "xt_set"}
)

// Check names what a node needs and this operating system lacks.
func Check(network api.Network) error {
	missing := slices.DeleteFunc(slices.Clone(programs), func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	})
	for _, module := range missingModules(os.DirFS("/"), network) {
		missing = append(missing, "the kernel module "+module)
	}
	if len(missing) > 0 {
		return fmt.Errorf("its operating system lacks %s", strings.Join(missing, ", "))
	}
	return nil
}

func missingModules(root fs.FS, network api.Network) (missing []string) {
	// The kernel loads all the others on demand.
	if _, err := fs.Stat(root, "proc/sys/net/bridge"); err != nil {
		missing = append(missing, "br_netfilter")
	}
	release, _ := fs.ReadFile(root, "proc/sys/kernel/osrelease")
	folder := path.Join("lib/modules", strings.TrimSpace(string(release)))
	builtIn, _ := fs.ReadFile(root, folder+"/modules.builtin")
	loadable, err := fs.ReadFile(root, folder+"/modules.dep")
	if err != nil {
		return missing // a container cannot see its host's
	}
	needed := modules
	if network.BuiltIn {
		needed = slices.Concat(modules, podNetworkModules)
	}
	known := string(builtIn) + string(loadable)
	for _, module := range needed {
		if !strings.Contains(known, "/"+module+".ko") {
			missing = append(missing, module)
		}
	}
	return missing
}
