// Package access has a running node follow changes to the SSH keys and the pull secret.
package access

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/api"
)

// Run takes each published access and says so on the Node, until ctx ends.
func Run(ctx context.Context, log logrus.FieldLogger, client kube.Client, node string) error {
	changed := make(chan struct{}, 1)
	published, err := client.WatchAccess(ctx, changed)
	if err != nil {
		return err
	}
	return loop.Keep(ctx, log, "Taking SSH keys and the pull secret", 10*time.Minute, changed, func(ctx context.Context) error {
		access := published()
		if access == nil {
			return nil
		}
		if err := setKeys(ctx, access.SSHKeys); err != nil {
			return err
		}
		if old, err := read(api.PullSecretFile); err != nil || old != access.PullSecret {
			if err := awaitTurn(ctx, client, node, api.Revision(*access)); err != nil {
				return err
			}
			if err := setPullSecret(ctx, access.PullSecret); err != nil {
				return err
			}
		}
		patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, api.AccessAnnotation, api.Revision(*access))
		_, err := client.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

// probeTime is what pods with the usual readiness probe take to be Ready again after kubelet has restarted.
const probeTime = 10 * time.Second

// awaitTurn lets a tenth of the nodes restart kubelet at a time, in the order of their names.
func awaitTurn(ctx context.Context, client kube.Client, self, revision string) error {
	// If the access changes again, the others go on to a revision that this wait would never see.
	ctx, stop := context.WithTimeout(ctx, time.Minute)
	defer stop()
	changed := make(chan struct{}, 1)
	nodes, err := client.WatchNodes(ctx, changed)
	for err == nil && !isTurn(nodes.List(), self, revision) {
		select {
		case <-changed:
		case <-ctx.Done():
			err = errors.New("other nodes go first")
		}
	}
	return err
}

func isTurn(nodes []*corev1.Node, self, revision string) bool {
	ahead := 0
	for _, node := range nodes {
		if node.Name < self && kube.Readiness(node).Status == corev1.ConditionTrue && node.Annotations[api.AccessAnnotation] != revision {
			ahead++
		}
	}
	return ahead <= len(nodes)/10
}

func setPullSecret(ctx context.Context, secret string) error {
	var err error
	if secret == "" {
		err = os.Remove(api.PullSecretFile)
	} else {
		err = write(api.PullSecretFile, secret, 0o600)
	}
	if err != nil {
		return err
	}
	// kubelet would go on with the old one for five minutes. Pods outlive its restart.
	defer loop.Sleep(ctx, probeTime)
	return host.Run(exec.CommandContext(ctx, "systemctl", "try-restart", "kubelet"))
}

// setKeys replaces the install-config's keys in Ignition's file, and leaves those that a snippet put there.
func setKeys(ctx context.Context, keys []string) error {
	old, err := read(api.SSHKeysFile)
	if err != nil || old == strings.Join(keys, "\n") {
		return err
	}
	core, err := user.Lookup("core")
	if err != nil {
		return err
	}
	file := filepath.Join(core.HomeDir, ".ssh/authorized_keys.d/ignition")
	current, err := read(file)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	if err := write(file, swap(current, strings.Split(old, "\n"), keys), 0o600); err != nil {
		return err
	}
	uid, _ := strconv.Atoi(core.Uid) // both are numbers on Linux
	gid, _ := strconv.Atoi(core.Gid)
	for name := file; name != filepath.Clean(core.HomeDir); name = filepath.Dir(name) {
		if err := os.Lchown(name, uid, gid); err != nil {
			return err
		}
	}
	// On Flatcar, sshd reads a file that this program makes from that folder.
	if program, err := exec.LookPath("update-ssh-keys"); err == nil {
		if err := host.Run(exec.CommandContext(ctx, program, "-u", "core")); err != nil && len(keys) > 0 {
			return err
		}
	}
	return write(api.SSHKeysFile, strings.Join(keys, "\n"), 0o644)
}

func swap(file string, old, keys []string) string {
	lines := slices.DeleteFunc(strings.Split(file, "\n"), func(line string) bool {
		return line == "" || slices.Contains(old, line) || slices.Contains(keys, line)
	})
	return strings.Join(append(lines, keys...), "\n") + "\n"
}

func read(name string) (string, error) {
	text, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(text), err
}

// write makes the file in its own folder, whose SELinux label it needs.
func write(name, text string, mode os.FileMode) error {
	return renameio.WriteFile(name, []byte(text), mode, renameio.WithTempDir(filepath.Dir(name)))
}
