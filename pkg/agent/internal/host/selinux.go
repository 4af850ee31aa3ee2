package host

import (
	"context"
	"errors"
	"os"
	"os/exec"
)

// Label gives our folders their SELinux labels, where the system has SELinux. Confined pods must reach kubelet's files.
func Label(ctx context.Context) error {
	if _, err := os.Stat("/sys/fs/selinux/enforce"); err != nil {
		return nil //nolint:nilerr // there is no SELinux
	}
	const kubelet = "/var/lib/kubelet"
	return errors.Join(
		// The slashes lead through Fedora CoreOS's link for /opt.
		Run(exec.CommandContext(ctx, "restorecon", "-R", "/etc/cluster", "/opt/cluster/", "/opt/cni/")),
		os.MkdirAll(kubelet, 0o755),
		Run(exec.CommandContext(ctx, "chcon", "--type", "container_file_t", kubelet)),
	)
}
