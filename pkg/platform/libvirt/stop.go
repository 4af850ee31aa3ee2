package libvirt

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/libvirt/internal/daemon"
)

// shutdownTime outlasts systemd's 90 seconds for the pods.
const shutdownTime = 3 * time.Minute

// Stop implements platform.Stopper. It presses the power button until a guest is off, since one that is booting misses that.
func (p *Platform) Stop(ctx context.Context, cluster platform.Cluster, machines []platform.Machine) error {
	start := time.Now()
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (allOff bool, err error) {
		return ask(ctx, p, cluster, func(c daemon.Conn) (bool, error) {
			domains, err := ownDomains(c, cluster.Metadata.InfraID)
			running := slices.DeleteFunc(domains, func(d daemon.Domain) bool {
				return !d.Active || !slices.ContainsFunc(machines, func(m platform.Machine) bool { return m.Name == d.Handle.Name })
			})
			for _, d := range running {
				stop := c.ShutDown
				if time.Since(start) > shutdownTime {
					p.log.Warnf("%s has not shut down after %s, and is powered off", d.Handle.Name, shutdownTime)
					stop = c.PowerOff
				}
				if err := stop(d); err != nil {
					return false, err
				}
			}
			return len(running) == 0, err
		})
	})
}
