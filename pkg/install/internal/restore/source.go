package restore

import (
	"bytes"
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
	"github.com/installer/installer/pkg/install/internal/upgrade"
)

// source is etcd's data in a backup or a bare snapshot, found to be whole and the cluster's own.
type source struct {
	// digest is the one that the snapshot ends in.
	digest string
	// title describes it in a sentence.
	title string
	open  func() (io.ReadCloser, error)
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
	return source{b.Index.Snapshot, "the backup of " + b.Index.Created.Format("2006-01-02 15:04:05 UTC"), b.Snapshot}, nil
}

// readSnapshot tells a cluster's own by the ID in its ClusterVersion, which etcd stores as plain text.
func readSnapshot(file *os.File, cluster graph.Identity) (source, error) {
	info, err := file.Stat()
	if err != nil {
		return source{}, err
	}
	id := &finder{text: []byte(cluster.ClusterID)}
	sum, err := etcdsnapshot.Verify(io.TeeReader(io.NewSectionReader(file, 0, info.Size()), id))
	switch {
	case errors.Is(err, etcdsnapshot.ErrDamaged):
		return source{}, errors.New("it is neither a backup nor a whole snapshot of etcd")
	case err != nil:
		return source{}, err
	case !id.found:
		return source{}, fmt.Errorf("it is a snapshot of another cluster than %s", cluster.InfraID)
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(file, 0, info.Size())), nil }
	return source{hex.EncodeToString(sum), "the snapshot " + info.Name(), open}, nil
}

// finder notes whether a text occurs in what is written to it.
type finder struct {
	text, tail []byte
	found      bool
}

func (f *finder) Write(data []byte) (int, error) {
	if !f.found {
		f.tail = append(f.tail, data...)
		f.found = bytes.Contains(f.tail, f.text)
		f.tail = append(f.tail[:0], f.tail[max(0, len(f.tail)-len(f.text)):]...)
	}
	return len(data), nil
}
