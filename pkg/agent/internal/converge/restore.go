package converge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/installer/installer/internal/etcdsnapshot"
	"github.com/installer/installer/pkg/agent/internal/etcd"
	"github.com/installer/installer/pkg/agent/internal/health"
	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/api"
)

// A restore makes new data beside etcd's own, on the same file system, and then exchanges the two in one step.
const (
	etcdData = health.EtcdFolder + "/member"
	// restoreFolder, followed by a restore's number, has the new data and afterwards the replaced data.
	restoreFolder = health.EtcdFolder + "/restore-"
	// restoreMark lies in the data, and names the restore that made it.
	restoreMark = "restore"
)

var controlPlaneUnits = []string{etcdUnit, apiServerUnit, "kube-controller-manager.service", "kube-scheduler.service"}

// restoreOf returns the number of the restore that made a member's data, or zero.
func restoreOf(data string) int64 {
	mark, _ := os.ReadFile(filepath.Join(data, restoreMark))
	number, _ := strconv.ParseInt(string(mark), 10, 64)
	return number
}

func (n Node) restoreFolder(number int64) string { return n.path(fmt.Sprint(restoreFolder, number)) }

// PrepareRestore makes a master's new data from a snapshot, and stops nothing. The number becomes etcd's revision, and all its members.
func (n Node) PrepareRestore(ctx context.Context, number int64, all members.List, snapshot io.Reader, size int64) error {
	if restoreOf(n.path(etcdData)) == number {
		return nil
	}
	own := slices.IndexFunc(all, etcd.IsOwn)
	if own < 0 {
		return errors.New("this node is not among the restore's masters")
	}
	folder := n.restoreFolder(number)
	if err := errors.Join(n.removeUnusedRestores(), os.RemoveAll(folder), os.MkdirAll(folder, 0o700)); err != nil {
		return err
	}
	if err := health.CheckRoom(folder, 2*size); err != nil {
		return err
	}
	file, made := filepath.Join(folder, "snapshot.db"), filepath.Join(folder, "new")
	err := etcdsnapshot.Save(file, snapshot)
	if err == nil {
		// A new token gives a new cluster ID, so a member that still has the old data cannot join.
		err = host.Run(exec.CommandContext(ctx, n.path(api.BinDir+"/etcd"), "restore", "--snapshot", file, "--data-dir", made,
			"--name", all[own].Name, "--initial-advertise-peer-urls", "https://"+netip.AddrPortFrom(all[own].Address, api.EtcdPeerPort).String(),
			"--initial-cluster", all.InitialCluster(), "--initial-cluster-token", filepath.Base(folder), "--revision", fmt.Sprint(number)))
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(folder))
	}
	if err := errors.Join(os.Remove(file), os.Rename(filepath.Join(made, "member"), filepath.Join(folder, "member"))); err != nil {
		return err
	}
	if err := syncFileSystem(folder); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(folder, "member", restoreMark), fmt.Append(nil, number), 0o600, renameio.WithTempDir(folder))
}

// removeUnusedRestores deletes the data that earlier runs prepared, or began to, and that never took the place of etcd's.
func (n Node) removeUnusedRestores() error {
	folders, err := filepath.Glob(n.path(restoreFolder) + "*")
	for _, folder := range folders {
		data := filepath.Join(folder, "member")
		if _, missing := os.Stat(data); errors.Is(missing, os.ErrNotExist) || folder == n.restoreFolder(restoreOf(data)) {
			err = errors.Join(err, os.RemoveAll(folder))
		}
	}
	return err
}

// StopForRestore stops a master's control plane, unless it has that restore's data already.
func (n Node) StopForRestore(ctx context.Context, number int64) error {
	switch {
	case restoreOf(n.path(etcdData)) == number:
		return nil
	case restoreOf(filepath.Join(n.restoreFolder(number), "member")) != number:
		return errors.New("the restore is not prepared")
	case n.Busy():
		return errors.New("the node is applying a revision")
	}
	if err := systemctl(ctx, "stop", agentUnit); err != nil {
		return err
	}
	if err := onUnits(ctx, "stop --no-block", controlPlaneUnits); err != nil {
		return err
	}
	// With no quorum they would wait out their time limits, for work that is about to be discarded.
	_ = onUnits(ctx, "kill --signal=KILL", controlPlaneUnits) // some may have stopped
	return onUnits(ctx, "stop", controlPlaneUnits)
}

// StartRestored gives a master the new data, and starts its control plane. On a worker it restarts
// kubelet, which registers its Node only as it starts, since the new data may lack that.
func (n Node) StartRestored(ctx context.Context, number int64) error {
	if !n.has(MembersFile) {
		return systemctl(ctx, "try-restart", kubeletUnit, agentUnit)
	}
	if data := n.path(etcdData); restoreOf(data) != number {
		if err := errors.Join(n.StopForRestore(ctx, number), os.MkdirAll(data, 0o700)); err != nil {
			return err
		}
		if err := unix.Renameat2(unix.AT_FDCWD, filepath.Join(n.restoreFolder(number), "member"), unix.AT_FDCWD, data, unix.RENAME_EXCHANGE); err != nil {
			return fmt.Errorf("exchanging %s: %w", data, err)
		}
		if err := syncFileSystem(data); err != nil {
			return err
		}
	}
	return systemctl(ctx, "start", agentUnit)
}

// EndRestore deletes the data that restores have replaced.
func (n Node) EndRestore() error {
	folders, err := filepath.Glob(n.path(restoreFolder) + "*")
	for _, folder := range folders {
		err = errors.Join(err, os.RemoveAll(folder))
	}
	return err
}

func syncFileSystem(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(unix.Syncfs(int(file.Fd())), file.Close())
}
