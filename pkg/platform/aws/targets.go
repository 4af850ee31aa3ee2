package aws

import (
	"context"
	"path"
	"time"

	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/aws/internal/targets"
	"github.com/installer/installer/pkg/platform/internal/pause"
)

var _ platform.TargetManager = (*Platform)(nil)

// deregistrationDelay is that of the cluster's own target groups. Others' is five minutes by default, which would make a reboot take hours.
const deregistrationDelay = 30 * time.Second

func (p *Platform) instance(ctx context.Context, config *installconfig.Config, providerID string) (targets.Instance, error) {
	a, err := p.open(ctx, config.Platform.AWS)
	return targets.Instance{Account: a, ID: path.Base(providerID)}, err
}

// Targets implements platform.TargetManager.
func (p *Platform) Targets(ctx context.Context, config *installconfig.Config, providerID string) ([]string, error) {
	instance, err := p.instance(ctx, config, providerID)
	if err != nil {
		return nil, err
	}
	return instance.Find(ctx)
}

// Deregister implements platform.TargetManager.
func (p *Platform) Deregister(ctx context.Context, config *installconfig.Config, providerID string, places []string) error {
	instance, err := p.instance(ctx, config, providerID)
	if err != nil {
		return err
	}
	if err := instance.Deregister(ctx, places); err != nil {
		return err
	}
	return pause.For(ctx, deregistrationDelay)
}

// Register implements platform.TargetManager.
func (p *Platform) Register(ctx context.Context, config *installconfig.Config, providerID string, places []string) error {
	instance, err := p.instance(ctx, config, providerID)
	if err != nil {
		return err
	}
	return instance.Register(ctx, places)
}
