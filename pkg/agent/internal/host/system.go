package host

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"

	"github.com/google/renameio/v2"

	"github.com/installer/installer/pkg/api"
)

// Prepare sets up routing for pods, and tells the units who the machine is.
func Prepare(self Identity, instanceFlags string) error {
	for _, setting := range []string{"ipv4/ip_forward", "bridge/bridge-nf-call-iptables"} {
		if err := os.WriteFile("/proc/sys/net/"+setting, []byte("1"), 0); err != nil {
			return err
		}
	}
	// Pods cannot reach systemd-resolved's stub on the loopback address.
	resolvConf := "/run/systemd/resolve/resolv.conf"
	if _, err := os.Stat(resolvConf); err != nil {
		resolvConf = "/etc/resolv.conf"
	}
	env := fmt.Appendf(nil, "NODE_NAME=%s\nNODE_IP=%s\nRESOLV_CONF=%s\nINSTANCE_FLAGS=%s\n", self.Name, self.Address, resolvConf, instanceFlags)
	return renameio.WriteFile(api.ConfigDir+"/node.env", env, 0o644)
}

// Start starts the units that are not running.
func Start(ctx context.Context, units ...string) error {
	return Run(exec.CommandContext(ctx, "systemctl", append([]string{"start", "--no-block"}, units...)...))
}

// HasNoProcess is false too if systemd cannot be asked.
func HasNoProcess(ctx context.Context, unit string) bool {
	pid, _ := exec.CommandContext(ctx, "systemctl", "show", "--value", "--property", "MainPID", unit).Output()
	return string(pid) == "0\n"
}

// RestartRunning restarts the units that are running.
func RestartRunning(ctx context.Context, units ...string) error {
	return Run(exec.CommandContext(ctx, "systemctl", append([]string{"try-restart", "--no-block"}, units...)...))
}

// Run runs a command, and puts its complaint into the error.
func Run(cmd *exec.Cmd) error {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w: %s", cmd, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return nil
}
