package tofu

import (
	"context"
	"fmt"
	"strings"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/terraform"
)

// State is a module's record in an install directory. After a kill it may lack the newest resources.
type State struct {
	module terraform.Module[struct{}, struct{}]
}

// ClusterState is the state of the cluster module.
func ClusterState(dir string) State {
	return State{terraform.Module[struct{}, struct{}]{Dir: dir, State: terraform.ClusterState}}
}

// BootstrapState is the state of the bootstrap module.
func BootstrapState(dir string) State {
	return State{terraform.Module[struct{}, struct{}]{Dir: dir, State: terraform.BootstrapState}}
}

// WasKilled reports whether the installer died during the last apply.
func (s State) WasKilled() bool { return s.module.WasKilled() }

// StartOver removes all that list finds, which must be all of the module's resources, and then empties the state.
func (s State) StartOver(ctx context.Context, log logrus.FieldLogger, list func(context.Context) ([]platform.Resource, error)) error {
	if err := platform.Destroy(ctx, log, list); err != nil {
		return err
	}
	return s.module.Forget()
}

// RefuseUnrecorded fails if there are resources that exist and that the cluster module's state lacks. The advice ends the message.
func RefuseUnrecorded(resources []string, advice string) error {
	if len(resources) == 0 {
		return nil
	}
	return fmt.Errorf("%s does not know of %s; %s", terraform.ClusterState, strings.Join(resources, ", "), advice)
}
