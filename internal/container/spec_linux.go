package container

import (
	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"

	"github.com/installer/installer/pkg/api"
)

// nodeCapabilities leave out the host's clock, modules, raw I/O, audit rules and security policy.
var nodeCapabilities = []struct {
	name   string
	number uintptr
}{
	{"AUDIT_WRITE", unix.CAP_AUDIT_WRITE}, {"BPF", unix.CAP_BPF}, {"CHOWN", unix.CAP_CHOWN},
	{"DAC_OVERRIDE", unix.CAP_DAC_OVERRIDE}, {"DAC_READ_SEARCH", unix.CAP_DAC_READ_SEARCH},
	{"FOWNER", unix.CAP_FOWNER}, {"FSETID", unix.CAP_FSETID}, {"IPC_LOCK", unix.CAP_IPC_LOCK},
	{"IPC_OWNER", unix.CAP_IPC_OWNER}, {"KILL", unix.CAP_KILL}, {"LEASE", unix.CAP_LEASE},
	{"LINUX_IMMUTABLE", unix.CAP_LINUX_IMMUTABLE}, {"MKNOD", unix.CAP_MKNOD}, {"NET_ADMIN", unix.CAP_NET_ADMIN},
	{"NET_BIND_SERVICE", unix.CAP_NET_BIND_SERVICE}, {"NET_BROADCAST", unix.CAP_NET_BROADCAST},
	{"NET_RAW", unix.CAP_NET_RAW}, {"PERFMON", unix.CAP_PERFMON}, {"SETFCAP", unix.CAP_SETFCAP},
	{"SETGID", unix.CAP_SETGID}, {"SETPCAP", unix.CAP_SETPCAP}, {"SETUID", unix.CAP_SETUID},
	{"SYS_ADMIN", unix.CAP_SYS_ADMIN}, {"SYS_BOOT", unix.CAP_SYS_BOOT}, {"SYS_CHROOT", unix.CAP_SYS_CHROOT},
	{"SYS_NICE", unix.CAP_SYS_NICE}, {"SYS_PTRACE", unix.CAP_SYS_PTRACE}, {"SYS_RESOURCE", unix.CAP_SYS_RESOURCE},
}

// grantable are the node capabilities that this process has to give.
func grantable() []string {
	var names []string
	for _, c := range nodeCapabilities {
		if held, err := unix.PrctlRetInt(unix.PR_CAPBSET_READ, c.number, 0, 0, 0); err == nil && held == 1 {
			names = append(names, "CAP_"+c.name)
		}
	}
	return names
}

// HostFolder is one that a node mounts. Only the node's mount namespace has it, so deleting the machine cannot reach it.
type HostFolder struct {
	Source, At string
	ReadOnly   bool
}

// keptFolders has a second mount of each, from which restart-container.sh makes the first again.
const keptFolders = "/run/initramfs/host"

// NodeSpec describes a machine that boots from Ignition into systemd.
func (m Machine) NodeSpec(folders ...HostFolder) *specs.Spec {
	spec := m.baseSpec(grantable(), "/usr/local/sbin/boot-container")
	spec.Mounts = append(spec.Mounts,
		mount("/dev/pts", "devpts", "nosuid", "noexec", "newinstance", "ptmxmode=0666", "mode=0620", "gid=5"),
		mount("/dev/shm", "tmpfs", "nosuid", "nodev", "mode=1777"),
		mount("/dev/mqueue", "mqueue", "nosuid", "noexec", "nodev"),
		mount("/sys", "sysfs", "nosuid", "noexec", "nodev", "ro"),
		mount("/sys/fs/cgroup", "cgroup", "nosuid", "noexec", "nodev", "rw"),
		mount("/run", "tmpfs", "nosuid", "nodev", "mode=755"),
		mount("/tmp", "tmpfs", "nosuid", "nodev", "mode=1777"),
		// Overlays do not nest, so pods' files lie outside the machine's.
		bind("/var/lib/containerd", m.path("containerd"), "rw"),
		bind("/var/lib/kubelet", m.path("kubelet"), "rw"),
	)
	for _, folder := range folders {
		access := "rw"
		if folder.ReadOnly {
			access = "ro"
		}
		spec.Mounts = append(spec.Mounts, bind(folder.At, folder.Source, access), bind(keptFolders+folder.At, folder.Source, access))
	}
	// Privileged pods ask for every device, and a cgroup can give no more than it has.
	spec.Linux.Resources.Devices[0].Allow = true
	return spec
}

// AgentFile is the agent that a machine runs.
const AgentFile = api.BinDir + "/" + api.AgentComponent

// GatewaySpec describes a machine that runs nothing but the DNS server and the balancer.
func (m Machine) GatewaySpec(releaseDir string) *specs.Spec {
	spec := m.baseSpec([]string{"CAP_NET_BIND_SERVICE"}, AgentFile, "gateway")
	spec.Mounts = append(spec.Mounts, bind(api.ReleaseDir, releaseDir, "ro"))
	spec.Process.NoNewPrivileges = true
	spec.Linux.ReadonlyPaths = append(spec.Linux.ReadonlyPaths, "/proc/sys")
	return spec
}

func (m Machine) baseSpec(capabilities []string, args ...string) *specs.Spec {
	spec := &specs.Spec{
		Version:  "1.0.2",
		Hostname: m.Name,
		Root:     &specs.Root{Path: "rootfs"},
		Process: &specs.Process{
			Args:         args,
			Cwd:          "/",
			Env:          []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:" + api.BinDir, "container=other"},
			Capabilities: &specs.LinuxCapabilities{Bounding: capabilities, Effective: capabilities, Permitted: capabilities},
		},
		Mounts: []specs.Mount{
			mount("/proc", "proc", "nosuid", "noexec", "nodev"),
			mount("/dev", "tmpfs", "nosuid", "mode=755"),
		},
		Linux: &specs.Linux{
			CgroupsPath:   m.cgroup(),
			Resources:     &specs.LinuxResources{Devices: []specs.LinuxDeviceCgroup{{Access: "rwm"}}},
			ReadonlyPaths: []string{"/proc/sysrq-trigger", "/proc/irq", "/proc/bus"},
		},
	}
	for _, kind := range []specs.LinuxNamespaceType{
		specs.PIDNamespace, specs.NetworkNamespace, specs.IPCNamespace, specs.UTSNamespace, specs.MountNamespace, specs.CgroupNamespace,
	} {
		spec.Linux.Namespaces = append(spec.Linux.Namespaces, specs.LinuxNamespace{Type: kind})
	}
	return spec
}

// cgroup is a scope in machine.slice where systemd owns the cgroups, so that the
// machine outlives the user's session. Elsewhere it lies beneath the installer's own.
func (m Machine) cgroup() string {
	if hostRunsSystemd() {
		return "machine.slice:openshift-install:" + m.Name
	}
	return "openshift-install-" + m.Name
}

func hostRunsSystemd() bool { return exists("/run/systemd/system") }

func mount(at, kind string, options ...string) specs.Mount {
	return specs.Mount{Destination: at, Type: kind, Source: kind, Options: options}
}

func bind(at, source, access string) specs.Mount {
	return specs.Mount{Destination: at, Type: "bind", Source: source, Options: []string{"bind", access}}
}
