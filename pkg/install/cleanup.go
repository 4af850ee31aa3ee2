package install

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
	"github.com/installer/installer/pkg/manifests"
)

const infrastructureFile = manifestsFolder + "/cluster-infrastructure-02-config.yml"

// cleanUp leaves a directory from which a new cluster can be made, and loses nothing of the user's.
// The metadata is zero where no cluster was ever made.
func (i *Installer) cleanUp(destroyed api.Metadata) error {
	store, err := asset.Open(i.dir)
	unreadable := errors.Is(err, asset.ErrState)
	if unreadable {
		store = asset.Empty(i.dir)
	} else if err != nil {
		return err
	}
	defer store.Close()

	own := i.ownIdentity(store, destroyed)
	if destroyed.InfraID != "" && destroyed.InfraID != own.InfraID {
		if own.InfraID != "" {
			i.log.Warnf("The files in %s are those of another cluster, %s, and stay as they are", i.dir.Path, own.InfraID)
		}
		return nil
	}
	if config, _ := asset.Recall[[]byte](store, configID); config != nil && !i.dir.Has(installconfig.FileName) {
		if err := i.dir.WriteFile(installconfig.FileName, config); err != nil {
			return err
		}
	}

	generated, stale, err := i.sortFiles(store, own, unreadable || !store.Exists() && own.InfraID != "")
	if err != nil {
		return err
	}
	// A state that was never sealed made no machines, so a Terraform state beside it is the user's.
	if destroyed.InfraID != "" && (store.Sealed() || !store.Exists()) {
		i.tidy()
		generated = append(generated, i.provisioningFiles()...)
	}
	if unreadable {
		stale = slices.Insert(stale, 0, asset.StateFile)
	} else if store.Exists() {
		// Last, so that a clean-up that is cut short can be run again.
		generated = append(generated, asset.StateFile)
	}
	if err := i.setAside(stale, own.InfraID); err != nil {
		return err
	}
	for _, name := range generated {
		if err := os.Remove(i.dir.Join(name)); err != nil {
			return err
		}
	}
	for _, name := range slices.Concat(generated, stale) {
		if folder := path.Dir(name); folder != "." {
			_ = syscall.Rmdir(i.dir.Join(folder)) // fails, as it should, while the user has files there
		}
	}
	return nil
}

// ownIdentity returns the identity of the directory's files, from the best witness that is left. It is zero if none is.
func (i *Installer) ownIdentity(store *asset.Store, destroyed api.Metadata) identity {
	if id, err := asset.Recall[identity](store, identityID); err == nil && id.InfraID != "" {
		return id
	}
	if t, err := i.readTarget(); err == nil {
		return identity{ClusterID: t.ClusterID, InfraID: t.InfraID}
	}
	if named, _ := i.carries(infrastructureFile, strconv.Quote(destroyed.InfraID)); named {
		return identity{InfraID: destroyed.InfraID}
	}
	return identity{}
}

// sortFiles returns the files that are ours to remove, and those of the user's that are tied to the old identity.
func (i *Installer) sortFiles(store *asset.Store, id identity, stateLost bool) (generated, stale []string, err error) {
	entries, err := newAssets(store, nil).Survey()
	if err != nil {
		return nil, nil, err
	}
	if !store.Has(metadataID) {
		for _, name := range identityFiles {
			if i.dir.Has(name) && id.InfraID != "" {
				entries = append(entries, asset.Entry{Path: name, Status: asset.Added})
			}
		}
	}
	password, _ := asset.Recall[string](store, passwordID)
	if password == "" {
		text, _ := os.ReadFile(i.dir.Join(passwordFile))
		password = string(text)
	}
	_, secret, _ := strings.Cut(password, ".")

	builtIn := manifests.BuiltIn()
	for _, entry := range entries {
		switch entry.Status {
		case asset.Generated:
			generated = append(generated, entry.Path)
		case asset.Edited, asset.Added:
			tied, err := i.carries(entry.Path, id.InfraID, id.ClusterID, secret)
			if err != nil {
				return nil, nil, err
			}
			// With no state to tell, a file that has a generated name was made for the old cluster.
			_, named := builtIn[entry.Path]
			if tied || stateLost && (named || machines.IsFile(entry.Path)) {
				stale = append(stale, entry.Path)
			}
		case asset.Removed:
			i.log.Warnf("You had removed %s; it will be generated again for the next cluster", entry.Path)
		case asset.Lost:
		}
	}
	return generated, stale, nil
}

// carries reports whether a file holds a cluster's keys, or any of its marks.
func (i *Installer) carries(name string, marks ...string) (bool, error) {
	if name == kubectlFile {
		return false, nil
	}
	if slices.Contains(identityFiles, name) || strings.HasSuffix(name, ignitionSuffix) {
		return true, nil
	}
	data, err := os.ReadFile(i.dir.Join(name))
	return slices.ContainsFunc(marks, func(mark string) bool { return mark != "" && bytes.Contains(data, []byte(mark)) }), err
}

func (i *Installer) setAside(names []string, infraID string) error {
	if len(names) == 0 {
		return nil
	}
	first := "destroyed-" + cmp.Or(infraID, "cluster")
	folder := first
	for n := 2; i.dir.Has(folder); n++ {
		folder = fmt.Sprintf("%s.%d", first, n)
	}
	for _, name := range names {
		if err := i.dir.Move(name, path.Join(folder, name)); err != nil {
			return err
		}
	}
	i.log.Infof("Moved to %s, as they carry the old cluster's identity: %s", i.dir.Join(folder), summarize(names))
	return nil
}
