package workdir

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

	"github.com/installer/installer/internal/input"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
	"github.com/installer/installer/pkg/manifests"
)

const infrastructureFile = graph.ManifestsFolder + "/cluster-infrastructure-02-config.yml"

// CleanUp leaves a directory from which a new cluster can be made, and loses nothing of the user's.
// The metadata is zero where no cluster was ever made.
func CleanUp(env *command.Env, destroyed api.Metadata) error {
	store, err := asset.Open(env.Dir)
	unreadable := errors.Is(err, asset.ErrState)
	if unreadable {
		store = asset.Empty(env.Dir)
	} else if err != nil {
		return err
	}
	defer store.Close()

	own := ownIdentity(env, store, destroyed)
	if destroyed.InfraID != "" && destroyed.InfraID != own.InfraID {
		if own.InfraID != "" {
			env.Log.Warnf("The files in %s are those of another cluster, %s, and stay as they are", env.Dir.Path, own.InfraID)
		}
		return nil
	}
	if config, _ := asset.Recall[[]byte](store, graph.ConfigID); config != nil && !env.Dir.Has(installconfig.FileName) {
		if err := env.Dir.WriteFile(installconfig.FileName, config); err != nil {
			return err
		}
	}

	generated, stale, err := sortFiles(env, store, own, unreadable || !store.Exists() && own.InfraID != "")
	if err != nil {
		return err
	}
	// A state that was never sealed made no machines, so a Terraform state beside it is the user's.
	if destroyed.InfraID != "" && (store.Sealed() || !store.Exists()) {
		Tidy(env)
		generated = append(generated, ProvisioningFiles(env)...)
	}
	if env.Dir.Has(asset.StateCopy) && (unreadable || !store.Exists() && own.InfraID != "") {
		// It was not read, and may hold a file that the user has nowhere else.
		stale = append(stale, asset.StateCopy)
	} else if env.Dir.Has(asset.StateCopy) && store.Exists() {
		generated = append(generated, asset.StateCopy)
	}
	if unreadable {
		stale = slices.Insert(stale, 0, asset.StateFile)
	} else if store.Exists() {
		// Last, so that a clean-up that is cut short can be run again.
		generated = append(generated, asset.StateFile)
	}
	if err := setAside(env, stale, own.InfraID); err != nil {
		return err
	}
	for _, name := range generated {
		if err := os.Remove(env.Dir.Join(name)); err != nil {
			return err
		}
	}
	for _, name := range slices.Concat(generated, stale) {
		if folder := path.Dir(name); folder != "." {
			_ = syscall.Rmdir(env.Dir.Join(folder)) // fails, as it should, while the user has files there
		}
	}
	return nil
}

// ownIdentity returns the identity of the directory's files, from the best witness that is left. It is zero if none is.
func ownIdentity(env *command.Env, store *asset.Store, destroyed api.Metadata) graph.Identity {
	if id, err := asset.Recall[graph.Identity](store, graph.IdentityID); err == nil && id.InfraID != "" {
		return id
	}
	if t, err := ReadTarget(env); err == nil {
		return graph.Identity{ClusterID: t.ClusterID, InfraID: t.InfraID}
	}
	if named, _ := hasIdentity(env, infrastructureFile, strconv.Quote(destroyed.InfraID)); named {
		return graph.Identity{InfraID: destroyed.InfraID}
	}
	return graph.Identity{}
}

// sortFiles returns the files that are ours to remove, and those of the user's that are tied to the old identity.
func sortFiles(env *command.Env, store *asset.Store, id graph.Identity, stateLost bool) (generated, stale []string, err error) {
	entries, err := graph.New(store, nil).Survey()
	if err != nil {
		return nil, nil, err
	}
	if !store.Has(graph.MetadataID) {
		for _, name := range IdentityFiles {
			if env.Dir.Has(name) && id.InfraID != "" {
				entries = append(entries, asset.Entry{Path: name, Status: asset.Added})
			}
		}
	}
	password, _ := asset.Recall[string](store, graph.PasswordID)
	if password == "" {
		text, _ := input.ReadFile(env.Dir.Join(graph.PasswordFile), input.MaxFile)
		password = string(text)
	}
	_, secret, _ := strings.Cut(password, ".")

	builtIn := manifests.BuiltIn()
	for _, entry := range entries {
		switch entry.Status {
		case asset.Generated:
			generated = append(generated, entry.Path)
		case asset.Edited, asset.Added:
			tied, err := hasIdentity(env, entry.Path, id.InfraID, id.ClusterID, secret)
			if err != nil {
				return nil, nil, err
			}
			// With no state to tell, a file that has a generated name was made for the old cluster.
			_, named := builtIn[entry.Path]
			if tied || stateLost && (named || machines.IsFile(entry.Path)) {
				stale = append(stale, entry.Path)
			}
		case asset.Removed:
			if store.Renders(entry.Path) {
				env.Log.Warnf("You had removed %s; it will be generated again for the next cluster", entry.Path)
			}
			if env.Dir.Has(entry.Path) { // it was emptied
				generated = append(generated, entry.Path)
			}
		case asset.Lost:
		}
	}
	return generated, stale, nil
}

// hasIdentity reports whether a file holds a cluster's keys, or any of its marks.
func hasIdentity(env *command.Env, name string, marks ...string) (bool, error) {
	if name == graph.KubectlFile {
		return false, nil
	}
	if slices.Contains(IdentityFiles, name) || strings.HasSuffix(name, graph.IgnitionSuffix) {
		return true, nil
	}
	data, err := input.ReadFile(env.Dir.Join(name), input.MaxFile)
	if input.Refused(err) {
		return false, nil
	}
	return slices.ContainsFunc(marks, func(mark string) bool { return mark != "" && bytes.Contains(data, []byte(mark)) }), err
}

func setAside(env *command.Env, names []string, infraID string) error {
	if len(names) == 0 {
		return nil
	}
	first := "destroyed-" + cmp.Or(infraID, "cluster")
	folder := first
	for n := 2; env.Dir.Has(folder); n++ {
		folder = fmt.Sprintf("%s.%d", first, n)
	}
	for _, name := range names {
		if err := env.Dir.Move(name, path.Join(folder, name)); err != nil {
			return err
		}
	}
	env.Log.Infof("Moved to %s, as they carry the old cluster's identity: %s", env.Dir.Join(folder), output.Summarize(names))
	return nil
}
