package local

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/internal/container"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
)

// windDown lets pods and then etcd end by themselves. systemd's own halt would stop them in any order.
const windDown = `
systemctl stop cluster-agent kubelet
timeout 30 systemctl stop 'cri-containerd-*.scope'
systemctl stop 'kube-*.service'
systemctl stop 'etcd*.service'`

// Stop implements platform.Stopper.
func (p *Platform) Stop(ctx context.Context, spec platform.Cluster, machines []platform.Machine) error {
	c, err := openCluster(spec.Metadata)
	if err != nil {
		return err
	}
	var group errgroup.Group
	for _, machine := range machines {
		group.Go(func() error { return p.stopNode(ctx, c.machine(machine.Name)) })
	}
	return group.Wait()
}

func (p *Platform) stopNode(ctx context.Context, m container.Machine) error {
	if running, err := m.Running(ctx); err != nil || !running {
		return err
	}
	if err := runIn(ctx, m, "sh", "-c", windDown); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		p.log.Debugf("%s did not wind down: %v", m.Name, err)
	}
	if err := m.PowerOff(ctx); err != nil {
		return fmt.Errorf("stopping %s: %w", m.Name, err)
	}
	return nil
}

// StopGateway implements platform.GatewayStopper. It frees the host's ports too.
func (*Platform) StopGateway(ctx context.Context, spec platform.Cluster) error {
	c, r, err := openRecorded(spec)
	if err != nil {
		return err
	}
	if err := c.gateway().PowerOff(ctx); err != nil {
		return err
	}
	return c.forwardPorts(installconfig.LocalHost{}, r.prefix, nil)
}
