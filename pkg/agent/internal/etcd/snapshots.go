package etcd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/internal/etcdsnapshot"
	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/health"
	"github.com/installer/installer/pkg/agent/internal/loop"
)

const (
	snapshotsFolder = revision.StateDir + "/snapshots"
	keptSnapshots   = 4
	// beforeUpgrade is in the names of snapshots that the scheduled ones do not push out.
	beforeUpgrade = "-before-upgrade-"
	// settleTime keeps the first snapshot out of an install or a boot.
	settleTime = 10 * time.Minute
)

// WriteSnapshot writes this member's database, followed by its SHA-256, as `etcdctl snapshot save` does.
func WriteSnapshot(ctx context.Context, w io.Writer) error {
	answer, err := call(ctx, loopback, "maintenance/snapshot", "{}")
	if err != nil {
		return err
	}
	defer answer.Close()
	for parts := json.NewDecoder(answer); parts.More(); {
		var part struct{ Result struct{ Blob []byte } }
		if err := parts.Decode(&part); err != nil {
			return err
		}
		if _, err := w.Write(part.Result.Blob); err != nil {
			return err
		}
	}
	return nil
}

// Snapshots lists those that this master keeps, the newest first.
func Snapshots() (kept []revision.Snapshot) {
	entries, _ := os.ReadDir(snapshotsFolder) // a worker has none
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !strings.HasPrefix(entry.Name(), ".") {
			kept = append(kept, revision.Snapshot{Name: entry.Name(), Taken: info.ModTime().UTC()})
		}
	}
	slices.SortFunc(kept, func(a, b revision.Snapshot) int { return b.Taken.Compare(a.Taken) })
	return kept
}

// OpenSnapshot opens one of them.
func OpenSnapshot(name string) (io.ReadCloser, error) { return os.OpenInRoot(snapshotsFolder, name) }

// KeepSnapshots takes one every six hours, or as often as the agent's environment says, until ctx ends.
// It takes none while check fails, so that bad snapshots do not push out good ones.
func KeepSnapshots(ctx context.Context, log logrus.FieldLogger, self string, check func(context.Context) error) error {
	given, _ := time.ParseDuration(os.Getenv("CLUSTER_AGENT_SNAPSHOT_PERIOD"))
	period := cmp.Or(given, 6*time.Hour)
	for loop.Sleep(ctx, min(period, settleTime)) {
		if kept := ofKind(""); len(kept) > 0 && time.Since(kept[0].Taken).Abs() < period {
			continue
		}
		err := check(ctx)
		if err == nil {
			err = takeSnapshot(ctx, self, "-")
		}
		if err != nil {
			log.Warnf("Taking a snapshot of etcd: %v", err)
		}
	}
	return context.Cause(ctx)
}

// KeepBeforeUpgrade takes a snapshot now.
func KeepBeforeUpgrade(ctx context.Context, self string) error {
	return takeSnapshot(ctx, self, beforeUpgrade)
}

// ofKind lists the snapshots from before upgrades, or for any other kind the scheduled ones.
func ofKind(kind string) []revision.Snapshot {
	return slices.DeleteFunc(Snapshots(), func(s revision.Snapshot) bool {
		return strings.Contains(s.Name, beforeUpgrade) != (kind == beforeUpgrade)
	})
}

func takeSnapshot(ctx context.Context, self, kind string) error {
	name := self + kind + time.Now().UTC().Format("20060102150405")
	own, err := readStatus(ctx, loopback)
	if err := errors.Join(err, os.MkdirAll(snapshotsFolder, 0o700)); err != nil {
		return err
	}
	// A power cut leaves a hidden file.
	stale, _ := filepath.Glob(snapshotsFolder + "/.*")
	for _, name := range stale {
		_ = os.Remove(name) // the next one tries again
	}
	if err := health.CheckRoom(snapshotsFolder, own.Size); err != nil {
		return err
	}
	snapshot, w := io.Pipe()
	defer snapshot.Close()
	go func() { w.CloseWithError(WriteSnapshot(ctx, w)) }()
	if err := etcdsnapshot.Save(filepath.Join(snapshotsFolder, name), snapshot); err != nil {
		return err
	}
	kept := ofKind(kind)
	for _, old := range kept[min(len(kept), keptSnapshots):] {
		err = errors.Join(err, os.Remove(filepath.Join(snapshotsFolder, old.Name)))
	}
	return err
}
