package kubeconfig

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"sigs.k8s.io/yaml"

	"github.com/google/renameio/v2"
	"k8s.io/client-go/tools/clientcmd"
	clientapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/installer/installer/internal/input"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

// mergedFile lists, one on each line, the kubeconfigs that the cluster was merged into.
const mergedFile = ".openshift_install_merged"

// Merge puts the cluster into a kubeconfig of the user's, under its infra ID, and makes it the current context.
func Merge(env *command.Env, path string) error {
	path, err := filepath.Abs(path)
	if err := errors.Join(err, env.CheckInstallDir()); err != nil {
		return err
	} else if strings.HasSuffix(path, "/"+graph.KubeconfigFile) || strings.Contains(path, "\n") {
		return fmt.Errorf("%q is no kubeconfig of your own; give --file another", path)
	}
	t, put, err := entries(env)
	if err != nil {
		return err
	}
	// First, so that a destroy finds whatever was written.
	if paths := merged(env); !slices.Contains(paths, path) {
		if err := env.Dir.WriteFile(mergedFile, []byte(strings.Join(append(paths, path), "\n")+"\n")); err != nil {
			return err
		}
	}
	if err := (asset.Dir{Path: filepath.Dir(path), Owner: env.Dir.Owner}).MkdirAll("."); err != nil {
		return err
	}
	err = edit(path, env.Dir.Owner, func(config *clientapi.Config) {
		put(config)
		config.CurrentContext = t.InfraID
	})
	if err == nil {
		env.Log.Infof("%s is now the current context in %s", t.InfraID, path)
	}
	return err
}

// entries returns what puts the directory's cluster, user and context into a kubeconfig.
func entries(env *command.Env) (t workdir.Target, put func(*clientapi.Config), err error) {
	data, err := workdir.Kubeconfig(env)
	if err != nil {
		return t, nil, err
	}
	if t, err = workdir.ReadTarget(env); err != nil {
		return t, nil, err
	}
	own, err := clientcmd.Load(data)
	if err == nil {
		err = clientapi.MinifyConfig(own)
	}
	if err != nil {
		return t, nil, fmt.Errorf("%s: %w", graph.KubeconfigFile, err)
	}
	context := own.Contexts[own.CurrentContext]
	return t, func(config *clientapi.Config) {
		config.Clusters[t.InfraID], config.AuthInfos[t.InfraID] = own.Clusters[context.Cluster], own.AuthInfos[context.AuthInfo]
		// One that is there has the user's namespace.
		if config.Contexts[t.InfraID] == nil {
			config.Contexts[t.InfraID] = &clientapi.Context{Cluster: t.InfraID, AuthInfo: t.InfraID}
		}
	}, nil
}

func merged(env *command.Env) []string {
	text, _ := input.ReadFile(env.Dir.Join(mergedFile), input.MaxFile) // most directories have none
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

// editMerged changes the kubeconfigs that still have the cluster. A failure is no reason to fail the command that did the real work.
func editMerged(env *command.Env, infraID, done string, change func(*clientapi.Config)) {
	for _, path := range merged(env) {
		config, err := load(path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && config.Clusters[infraID] == nil {
			continue
		}
		if err := edit(path, env.Dir.Owner, change); err != nil {
			env.Log.Warnf("The context %s stays as it was: %v", infraID, err)
		} else {
			env.Log.Infof("%s the context %s in %s", done, infraID, path)
		}
	}
}

// Refresh follows a change of auth/kubeconfig.
func Refresh(env *command.Env) {
	if t, put, err := entries(env); err == nil {
		editMerged(env, t.InfraID, "Renewed", put)
	}
}

// Unmerge takes a destroyed cluster out again.
func Unmerge(env *command.Env, infraID string) {
	editMerged(env, infraID, "Removed", func(config *clientapi.Config) {
		delete(config.Clusters, infraID)
		delete(config.AuthInfos, infraID)
		delete(config.Contexts, infraID)
		if config.CurrentContext == infraID {
			config.CurrentContext = ""
		}
	})
	if own, err := workdir.ReadTarget(env); err != nil || own.InfraID == infraID {
		_ = os.Remove(env.Dir.Join(mergedFile)) // it is harmless
	}
}

// load refuses other YAML, which kubectl's reader would take for an empty kubeconfig.
func load(path string) (*clientapi.Config, error) {
	text, err := input.ReadFile(path, input.MaxFile)
	if err != nil {
		return nil, err
	}
	var known struct {
		APIVersion, Kind, Preferences, Clusters, Users, Contexts, Extensions json.RawMessage
		Current                                                              json.RawMessage `json:"current-context"`
	}
	if err := yaml.UnmarshalStrict(text, &known); err != nil {
		return nil, err
	}
	return clientcmd.Load(text)
}

// edit replaces a kubeconfig in one step, under kubectl's lock. The file keeps its owner, and a link to it stays a link.
func edit(path string, owner *asset.Owner, change func(*clientapi.Config)) error {
	lock, err := os.OpenFile(path+".lock", os.O_CREATE|os.O_EXCL, 0)
	if err != nil {
		return fmt.Errorf("locking the kubeconfig; if no kubectl runs, remove the lock: %w", err)
	}
	defer os.Remove(lock.Name())
	defer lock.Close()

	config := clientapi.NewConfig()
	if info, err := os.Stat(path); err == nil {
		if config, err = load(path); err != nil || !info.Mode().IsRegular() {
			return fmt.Errorf("%s is no kubeconfig, and was not changed", path)
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		if stat, ok := info.Sys().(*syscall.Stat_t); ok && os.Geteuid() == 0 {
			owner = &asset.Owner{UID: int(stat.Uid), GID: int(stat.Gid)}
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	change(config)
	text, err := clientcmd.Write(*config)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(path, text, 0o600, renameio.WithTempDir(filepath.Dir(path))); err != nil || owner == nil {
		return err
	}
	return os.Lchown(path, owner.UID, owner.GID)
}
