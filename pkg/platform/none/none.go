// Package none is the platform on which the user makes the machines.
package none

import (
	"context"
	"time"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
)

// Platform provisions nothing: the installer renders files and waits.
type Platform struct{}

var _ platform.SlowBalancer = Platform{}

// Name implements platform.Platform.
func (Platform) Name() string { return "none" }

// Site implements platform.Platform.
func (Platform) Site(_ context.Context, config *installconfig.Config, _ api.Site) (api.Site, error) {
	return api.Site{MachineNetwork: config.Networking.Machines(), ReleaseURL: config.Platform.None.ReleaseURL}, nil
}

// BalancerDelay implements platform.SlowBalancer. The balancer may be the user's own: OpenShift's
// documentation allows it 30 seconds to act on /readyz, and HAProxy's defaults take 6.
func (Platform) BalancerDelay() time.Duration { return 35 * time.Second }
