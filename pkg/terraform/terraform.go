// Package terraform applies embedded root modules with the OpenTofu and the providers that the release pins.
package terraform

import (
	"context"
	"errors"
	"io/fs"

	"github.com/sirupsen/logrus"
)

// The state files of a platform's two root modules.
const (
	ClusterState   = "terraform.tfstate"
	BootstrapState = "terraform.bootstrap.tfstate"
)

// Module is a root module that takes the variables V and gives the outputs O. Both are structs with JSON tags.
type Module[V, O any] struct {
	Log logrus.FieldLogger
	// Dir is the install directory.
	Dir string
	// Files has the module at its root.
	Files fs.FS
	// Provider is "aws" or "openstack".
	Provider string
	// State is the name of the state file in Dir. The variables lie beside it.
	State string
	// Env is added to the installer's environment, from which the user's Terraform settings are removed.
	Env map[string]string
	// Secrets are masked wherever OpenTofu prints them.
	Secrets []string
}

// Apply makes what is missing of the module.
func (m Module[V, O]) Apply(ctx context.Context, variables V) (outputs O, err error) {
	return outputs, errors.ErrUnsupported
}

// Plan lists what Apply would do, and changes nothing.
func (m Module[V, O]) Plan(ctx context.Context, variables V) ([]string, error) {
	return nil, errors.ErrUnsupported
}
