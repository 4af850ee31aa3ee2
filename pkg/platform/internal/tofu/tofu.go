// Package tofu plans and applies a platform's two root modules: "cluster", and "bootstrap" for what goes once the masters are up.
package tofu

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/terraform"
)

// Modules are the root modules of one cluster. The cluster module takes the variables V
// and gives the outputs O, and the bootstrap module takes the variables B.
type Modules[V, O, B any] struct {
	Log     logrus.FieldLogger
	Cluster platform.Cluster
	// Files has the folders "cluster" and "bootstrap".
	Files fs.FS
	// Provider, Env and Secrets are as in terraform.Module.
	Provider string
	Env      map[string]string
	Secrets  []string
	// Protected, if set, tells by its address a master, a worker or a resource that one of them uses. At every stage of an
	// install, Apply refuses a plan that deletes or replaces one, and keeps one whose creation was interrupted.
	Protected func(address string) bool
	// Forget has addresses of the cluster module that leave the state before the plan. OpenTofu then leaves those resources alone.
	Forget []string
}

// Apply applies the cluster module and then, unless the bootstrap machine is gone, the bootstrap
// module. That one takes the variables that bootstrap returns, and is skipped if they are nil.
func (m Modules[V, O, B]) Apply(ctx context.Context, variables V, bootstrap func(O) (*B, error)) (O, error) {
	module := m.cluster()
	if _, err := m.prepareState(module.State); err != nil {
		var none O
		return none, err
	}
	outputs, err := module.Apply(ctx, variables)
	if err != nil || m.Cluster.BootstrapGone {
		return outputs, err
	}
	bootstrapVariables, err := bootstrap(outputs)
	if err != nil || bootstrapVariables == nil {
		return outputs, err
	}
	_, err = m.bootstrap().Apply(ctx, *bootstrapVariables)
	return outputs, err
}

// BootstrapPlan is what the bootstrap module is planned with.
type BootstrapPlan[B any] struct {
	Variables B
	// FromNoState is for variables whose placeholders would make existing resources look changed.
	FromNoState bool
}

// Plan lists what Apply would do, and changes nothing. With a nil bootstrap it leaves out that module.
func (m Modules[V, O, B]) Plan(ctx context.Context, variables V, bootstrap *BootstrapPlan[B]) ([]string, error) {
	cluster, copied := m.cluster(), filepath.Join(api.WorkFolder, "plan.tfstate")
	if changed, err := m.prepareState(copied); err != nil {
		return nil, err
	} else if changed {
		cluster.State = copied
		defer os.Remove(filepath.Join(m.Cluster.Dir, copied))
	}
	changes, err := cluster.Plan(ctx, variables)
	if err != nil || m.Cluster.BootstrapGone || bootstrap == nil {
		return changes, err
	}
	module := m.bootstrap()
	if bootstrap.FromNoState {
		module.State = "none.tfstate"
	}
	more, err := module.Plan(ctx, bootstrap.Variables)
	return append(changes, more...), err
}

// Applied returns the cluster module's variables of the last apply, which are zero if there was none.
func (m Modules[V, O, B]) Applied() (V, error) { return m.cluster().Applied() }

// prepareState writes the state from which to plan to a file of the install directory, if it differs from the cluster module's.
func (m Modules[V, O, B]) prepareState(name string) (changed bool, err error) {
	if m.Protected == nil && len(m.Forget) == 0 {
		return false, nil
	}
	text, err := ClusterState(m.Cluster.Dir).prepared(m.Forget, m.isProtected)
	if err != nil || text == nil {
		return false, err
	}
	return true, writeState(filepath.Join(m.Cluster.Dir, name), text)
}

func (m Modules[V, O, B]) isProtected(address string) bool {
	return m.Protected != nil && m.Protected(address)
}

func (m Modules[V, O, B]) cluster() terraform.Module[V, O] {
	return terraform.Module[V, O]{
		Log: m.Log, Dir: m.Cluster.Dir, Files: m.folder("cluster"), Provider: m.Provider, State: terraform.ClusterState, Env: m.Env, Secrets: m.Secrets,
		Keep: m.isProtected,
	}
}

func (m Modules[V, O, B]) bootstrap() terraform.Module[B, struct{}] {
	return terraform.Module[B, struct{}]{
		Log: m.Log, Dir: m.Cluster.Dir, Files: m.folder("bootstrap"), Provider: m.Provider, State: terraform.BootstrapState, Env: m.Env, Secrets: m.Secrets,
	}
}

func (m Modules[V, O, B]) folder(name string) fs.FS {
	files, _ := fs.Sub(m.Files, name) // fails only for a malformed name
	return files
}
