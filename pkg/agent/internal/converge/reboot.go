package converge

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/api"
)

const (
	// bootFile names this boot. The kernel's own ID would not do: a container has its host's.
	bootFile   = "/run/cluster-boot"
	rebootUnit = "cluster-reboot.service"
)

// stagedUpdateFiles exist while Debian and rpm-ostree have an update for the next boot.
var stagedUpdateFiles = []string{"/run/reboot-required", "/run/ostree/staged-deployment"}

// boot returns a name that the first call in each boot draws.
func (n Node) boot() (string, error) {
	if err := os.Symlink(rand.Text(), n.path(bootFile)); err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	return os.Readlink(n.path(bootFile))
}

func (n Node) rebootNeeded(ctx context.Context) bool {
	if slices.ContainsFunc(stagedUpdateFiles, n.has) {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, probe.Timeout)
	defer cancel()
	status, _ := exec.CommandContext(ctx, "update_engine_client", "-status").Output() // only Flatcar has it
	return strings.Contains(string(status), "UPDATE_STATUS_UPDATED_NEED_REBOOT")
}

// OrderReboot starts Reboot in a unit of its own, unless the node has left that boot or is about to.
func (n Node) OrderReboot(ctx context.Context, boot string) error {
	if current, err := n.boot(); err != nil || current != boot {
		return err
	}
	if n.Busy() {
		return errors.New("the node is applying a revision")
	}
	if states, err := show(ctx, rebootUnit); err != nil || states[rebootUnit].started() {
		return err
	}
	return command{"systemd-run", "--quiet", "--collect", "--remain-after-exit", "--unit=" + rebootUnit, api.BinDir + "/" + api.AgentComponent, "reboot"}.run(ctx)
}

// Reboot first has the API server leave its balancers and etcd hand over, while the network still works.
func (n Node) Reboot(ctx context.Context) error {
	if n.has(MembersFile) {
		if err := (restarter{Node: n}).stop(ctx, nil, []string{apiServerUnit, etcdUnit}); err != nil {
			n.Log.Warn(err)
		}
	}
	return systemctl(ctx, "reboot")
}
