package installconfig

import "slices"

// OperatingSystem holds settings of the machines' operating system.
type OperatingSystem struct {
	// Whether Flatcar downloads updates, which the next reboot activates. The
	// default is Staged. No machine reboots by itself, and Fedora CoreOS and our
	// own image download none.
	Updates string `json:"updates,omitempty" enum:"Staged,Disabled"`

	// Whether containerd confines pods with SELinux, where the system has it.
	// This has never been tried.
	SELinuxConfinement bool `json:"selinuxConfinement,omitempty"`

	// Whether each node keeps memory and CPU back from pods, for the system and
	// the control plane. The default is true, but false in a directory of the
	// first release. It does not apply to containers, nor to a pool whose kubelet
	// settings reserve something.
	ReserveResources *bool `json:"reserveResources,omitempty"`
}

func (o *OperatingSystem) complete(defaults Defaults) {
	if o.ReserveResources == nil && defaults.ReserveResources {
		o.ReserveResources = new(true)
	}
}

// Reserves reports whether the agent works out what kubelet reserves, given the fields of a pool's kubelet settings.
func (o OperatingSystem) Reserves(kubeletFields []string) bool {
	return o.ReserveResources != nil && *o.ReserveResources && !slices.ContainsFunc(kubeletFields, func(field string) bool {
		return slices.Contains([]string{"systemReserved", "kubeReserved", "reservedMemory", "reservedSystemCPUs"}, field)
	})
}
