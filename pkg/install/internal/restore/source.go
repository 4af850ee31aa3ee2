package restore

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/installer/installer/internal/etcdsnapshot"
	"github.com/installer/installer/internal/versions"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/backupfile"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/upgrade"
)

// source is etcd's data in a backup or a bare snapshot, found to be whole and the cluster's own.
type source struct {
	// digest is the one that the snapshot ends in.
	digest string
	// title describes it in a sentence.
	title string
	size  int64
	open  func() (io.ReadCloser, error)
	// rotation is the last one before a backup. A bare snapshot does not say.
	rotation int64
}

func readBackup(file *os.File, identityFiles []string) (*backupfile.Backup, error) {
	identities, err := backupfile.Identities(identityFiles)
	if err != nil {
		return nil, err
	}
	return backupfile.Read(file, identities)
}

func refuseFile(name string, why error) error {
	return fmt.Errorf("%s cannot be restored, as %w. Nothing was changed", name, why)
}

func readSource(file *os.File, identityFiles []string, cluster graph.Identity, has api.Release) (source, error) {
	b, err := readBackup(file, identityFiles)
	switch {
	case errors.Is(err, backupfile.ErrNoBackup):
		return readSnapshot(file, cluster)
	case err != nil:
		return source{}, err
	case b.Index.ClusterID != cluster.ClusterID:
		return source{}, fmt.Errorf("it is of cluster %s, and this directory has %s", b.Index.InfraID, cluster.InfraID)
	case versions.MinorsApart(upgrade.ServedMinor(has), upgrade.ServedMinor(b.Index.Release)) > 0:
		return source{}, fmt.Errorf("it is of Kubernetes %s, which is newer than the %s that this directory knows", upgrade.ServedMinor(b.Index.Release), upgrade.ServedMinor(has))
	}
	return source{b.Index.Snapshot, "the backup of " + output.Time(b.Index.Created), b.SnapshotSize, b.Snapshot, b.Index.Rotation}, nil
}

// readSnapshot tells a cluster's own by the ID in its ClusterVersion.
func readSnapshot(file *os.File, cluster graph.Identity) (source, error) {
	info, err := file.Stat()
	if err != nil {
		return source{}, err
	}
	id, nodeAPI := &etcdsnapshot.Finder{Text: cluster.ClusterID}, &etcdsnapshot.Finder{Text: api.RevisionAnnotation}
	sum, err := etcdsnapshot.Verify(io.TeeReader(io.NewSectionReader(file, 0, info.Size()), io.MultiWriter(id, nodeAPI)))
	switch {
	case errors.Is(err, etcdsnapshot.ErrDamaged):
		return source{}, errors.New("it is neither a backup nor a whole snapshot of etcd")
	case err != nil:
		return source{}, err
	case !id.Found:
		return source{}, fmt.Errorf("it is a snapshot of another cluster than %s", cluster.InfraID)
	case !nodeAPI.Found:
		return source{}, errors.New("it is from when the cluster had the agents of the first release")
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(file, 0, info.Size())), nil }
	return source{hex.EncodeToString(sum), "the snapshot " + info.Name(), info.Size(), open, 0}, nil
}
