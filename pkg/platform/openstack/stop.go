package openstack

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/openstack/internal/owned"
)

// Stop implements platform.Stopper. Nova asks the guest to shut down, and cuts its power after a minute.
func (p *Platform) Stop(ctx context.Context, cluster platform.Cluster, machines []platform.Machine) error {
	return p.stop(ctx, cluster, func(_ *layout, name string) bool {
		return slices.ContainsFunc(machines, func(m platform.Machine) bool { return m.Name == name })
	})
}

// StopGateway implements platform.GatewayStopper.
func (p *Platform) StopGateway(ctx context.Context, cluster platform.Cluster) error {
	return p.stop(ctx, cluster, func(l *layout, name string) bool { return name == l.name(string(serviceRole)) })
}

func (p *Platform) stop(ctx context.Context, cluster platform.Cluster, chosen func(l *layout, name string) bool) error {
	return wait.PollUntilContextCancel(ctx, 2*time.Second, true, func(ctx context.Context) (allOff bool, err error) {
		l, err := p.listMachines(ctx, cluster)
		if err != nil {
			return false, err
		}
		running := slices.DeleteFunc(l.existing.Of(owned.Server), func(s owned.Item) bool { return !chosen(l, s.Name) || isOff(s) || s.Status == "ERROR" })
		for _, s := range running {
			if s.Busy {
				continue
			}
			if err := servers.Stop(ctx, l.cloud.Compute, s.ID).Err; err != nil && !gophercloud.ResponseCodeIs(err, http.StatusConflict) {
				return false, fmt.Errorf("stopping %s: %w", s.Name, err)
			}
		}
		return len(running) == 0, nil
	})
}
