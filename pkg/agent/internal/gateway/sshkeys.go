package gateway

import (
	"context"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/api"
)

// FollowSSHKeys gives the user core the keys of api.SSHKeysConfigMap, until ctx ends. While that is missing, the keys stay as they are.
func FollowSSHKeys(ctx context.Context, log logrus.FieldLogger, client kube.Client) error {
	named := fields.OneTermEqualSelector("metadata.name", api.SSHKeysConfigMap)
	// A watch that starts before the API and its RBAC exist backs off for up to a minute.
	err := loop.Until(ctx, log, "Waiting for the SSH keys", func(ctx context.Context) error {
		_, err := client.CoreV1().ConfigMaps(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{FieldSelector: named.String()})
		return err
	})
	if err != nil {
		return err
	}
	changed := make(chan struct{}, 1)
	source := cache.NewListWatchFromClient(client.CoreV1().RESTClient(), "configmaps", metav1.NamespaceSystem, named)
	published, err := kube.NewWatch(ctx, source, &corev1.ConfigMap{}, changed)
	if err != nil {
		return err
	}
	return loop.Keep(ctx, log, "Writing the SSH keys", time.Hour, changed, func(ctx context.Context) error {
		found := published.List()
		if len(found) == 0 {
			return nil
		}
		core, err := user.Lookup("core")
		if err != nil {
			return err
		}
		keys := strings.TrimSpace(found[0].Data[api.SSHKeysKey])
		if err := writeKeys(core, keys); err != nil {
			return err
		}
		// On Flatcar, sshd reads a file that this program makes from that folder. It fails when there is no key.
		if program, err := exec.LookPath("update-ssh-keys"); err == nil {
			if err := host.Run(exec.CommandContext(ctx, program, "-u", "core")); err == nil || keys != "" {
				return err
			}
			return os.RemoveAll(filepath.Join(core.HomeDir, ".ssh/authorized_keys"))
		}
		return nil
	})
}

// writeKeys replaces Ignition's whole file. A service machine takes no snippets, so every key in it came from the install-config.
func writeKeys(owner *user.User, keys string) error {
	file := filepath.Join(owner.HomeDir, ".ssh/authorized_keys.d/ignition")
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	// The file is made in its own folder, whose SELinux label it needs.
	if err := renameio.WriteFile(file, []byte(keys+"\n"), 0o600, renameio.WithTempDir(filepath.Dir(file))); err != nil {
		return err
	}
	uid, _ := strconv.Atoi(owner.Uid) // both are numbers on Linux
	gid, _ := strconv.Atoi(owner.Gid)
	for name := file; name != filepath.Clean(owner.HomeDir); name = filepath.Dir(name) {
		if err := os.Lchown(name, uid, gid); err != nil {
			return err
		}
	}
	return nil
}
