// Package backup writes one file from which a directory and its cluster's data can be restored.
package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"filippo.io/age"
	"github.com/google/renameio/v2"

	"github.com/installer/installer/internal/etcdsnapshot"
	"github.com/installer/installer/internal/input"
	"github.com/installer/installer/internal/nodeapi"
	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/agents"
	"github.com/installer/installer/pkg/install/internal/backupfile"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/lease"
	"github.com/installer/installer/pkg/install/internal/rotate"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

const (
	timeout = 30 * time.Minute
	// folder, in the directory, gets a backup for which the user names no file.
	folder = "backups"
)

// Options say where a backup goes, and who can read it.
type Options struct {
	File string
	// Recipients are public keys, or files of them. With none, the backup is not encrypted.
	Recipients []string
}

// Create writes a backup, which is whole or absent. In the cluster it only notes the time.
func Create(ctx context.Context, env *command.Env, o Options) error {
	recipients, err := backupfile.Recipients(o.Recipients)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(o.File); err == nil {
		return fmt.Errorf("%s exists, and a backup replaces no file; give another --file", o.File)
	}
	if err := env.CheckInstallDir(); err != nil {
		return err
	}
	ctx, cancel := env.Limit(ctx, timeout)
	defer cancel()
	return env.WithStore(func(store *asset.Store) error { return create(ctx, env, store, o.File, recipients) })
}

func create(ctx context.Context, env *command.Env, store *asset.Store, name string, recipients []age.Recipient) error {
	cluster, err := agents.Reach(ctx, env, store)
	if err != nil {
		return err
	}
	// An old state beside new data would restore a directory that does not know its cluster.
	if cluster.Answers {
		if _, err := (lease.Lease{Cluster: cluster.API, Store: store, Place: lease.PlaceOf(env.Dir.Path)}).ReadOwn(ctx); err != nil {
			return err
		}
	}
	identity, identityErr := asset.Recall[graph.Identity](store, graph.IdentityID)
	release, releaseErr := asset.Recall[api.Release](store, graph.ReleaseID)
	rotation, rotationErr := rotate.Last(store)
	files, err := readFiles(env, store)
	if err := errors.Join(identityErr, releaseErr, rotationErr, err); err != nil {
		return err
	}
	index := backupfile.Index{Created: time.Now().UTC(), ClusterID: identity.ClusterID, InfraID: identity.InfraID, Release: release, Rotation: rotation}
	if name == "" {
		if err := env.Dir.MkdirAll(folder); err != nil {
			return err
		}
		name = env.Dir.Join(fmt.Sprintf("%s/%s-%s.zip", folder, index.InfraID, index.Created.Format("20060102150405")))
		if recipients != nil {
			name += ".age"
		}
	}

	snapshot, err := openSnapshot(ctx, env, cluster.Nodes)
	if err != nil {
		return exit.Cluster.Wrap(err)
	}
	defer snapshot.Close()
	file, err := renameio.NewPendingFile(name, renameio.WithTempDir(filepath.Dir(name)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer file.Cleanup()
	id := &etcdsnapshot.Finder{Text: index.ClusterID}
	if err := backupfile.Write(file, recipients, index, files, io.TeeReader(snapshot, id)); err != nil {
		return fmt.Errorf("no backup was written: %w", cmp.Or(context.Cause(ctx), err))
	} else if !id.Found {
		return exit.Cluster.Wrap(errors.New("no backup was written: etcd has no ClusterVersion with the cluster's ID, so it may have lost its data"))
	}
	if owner := env.Dir.Owner; owner != nil {
		if err := file.Chown(owner.UID, owner.GID); err != nil {
			return err
		}
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	if cluster.Answers {
		if err := cluster.API.NoteBackup(ctx, index.Created); err != nil {
			env.Log.Warnf("The cluster could not note the time of this backup: %v", err)
		}
	}
	env.Log.Infof("The backup is in %s. It has the install directory and etcd's data, and no data of volumes", name)
	if recipients == nil {
		env.Log.Warn("It holds every key and Secret of the cluster, and is not encrypted; --recipient encrypts it to an age or SSH key")
	}
	return nil
}

// openSnapshot prefers a member that is part of a quorum.
func openSnapshot(ctx context.Context, env *command.Env, nodes *nodeapi.Client) (io.ReadCloser, error) {
	peers, err := nodes.Peers(ctx)
	masters := slices.DeleteFunc(peers, func(p revision.Peer) bool { return !p.Master })
	for _, master := range masters {
		if state, _ := nodes.State(ctx, master); state.EtcdHealthy {
			return nodes.Snapshot(ctx, master)
		}
	}
	for _, master := range masters {
		snapshot, failure := nodes.Snapshot(ctx, master)
		if failure == nil {
			env.Log.Warnf("etcd has no quorum. The data is that of %s, which may lack the last writes", master.Name)
			return snapshot, nil
		}
		err = errors.Join(err, failure)
	}
	return nil, fmt.Errorf("no master's etcd answers; `start cluster` starts machines that are off: %w", err)
}

// largestFile allows for the state, which holds a copy of every manifest.
const largestFile = 1 << 30

// readFiles reads the files of the stages, the user's own and the records. It leaves out the two large files, which can be made again.
func readFiles(env *command.Env, store *asset.Store) (files []api.File, err error) {
	names, err := workdir.Files(env, store)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !filepath.IsLocal(name) {
			env.Log.Warnf("The snippet %s lies outside the directory, and is not in the backup", name)
		} else if name != graph.BootstrapFile && name != graph.KubectlFile {
			data, err := input.ReadFile(env.Dir.Join(name), largestFile)
			if errors.Is(err, input.ErrNotFile) {
				env.Log.Warnf("%s is not a regular file, and is not in the backup", name)
				continue
			} else if input.Refused(err) {
				return nil, fmt.Errorf("%s: %w", name, err)
			} else if err != nil {
				return nil, err
			}
			files = append(files, api.File{Path: name, Data: data})
		}
	}
	return files, nil
}
