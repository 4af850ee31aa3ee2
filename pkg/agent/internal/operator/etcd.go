package operator

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/installer/installer/pkg/agent/internal/etcd"
	"github.com/installer/installer/pkg/agent/internal/health"
	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/probe"
)

// measureEvery spares etcd, since its size comes with all of its metrics.
const measureEvery = 10 * time.Second

// etcdCheck asks each member for its health, its size and the room on its disk.
func (o Operator) etcdCheck() func(context.Context, []*corev1.Node) finding {
	var (
		measured time.Time
		room     []error
	)
	return func(ctx context.Context, nodes []*corev1.Node) finding {
		result := o.onMasters(o.Endpoints.Etcd, len(o.Masters)/2+1)(ctx, nodes)
		// A member that is down would cost more timeouts, and is the greater news.
		if len(result.failures) > 0 {
			return result
		}
		if time.Since(measured) > measureEvery {
			measured, room = time.Now(), probe.Each(o.Masters, func(m host.Identity) error {
				if err := o.checkEtcdRoom(ctx, m); err != nil {
					return fmt.Errorf("%s: %w", m.Name, err)
				}
				return nil
			})
		}
		result.failures = room
		return result
	}
}

// checkEtcdRoom passes over what does not answer, which other checks report.
func (o Operator) checkEtcdRoom(ctx context.Context, master host.Identity) error {
	metrics, _ := o.Endpoints.Etcd.Gauges(ctx, master.Address)
	if size, quota := metrics["etcd_mvcc_db_total_size_in_bytes"], metrics["etcd_server_quota_backend_bytes"]; quota > 0 && 100*size >= etcd.FullPercent*quota {
		return fmt.Errorf("etcd's database has %.0f%% of its quota of %.0f MiB, at which it refuses writes; delete objects that you do not need", 100*size/quota, quota/(1<<20))
	}
	report, _ := health.Ask(ctx, master.Address)
	for _, disk := range report.Disks {
		if disk.Folder == health.EtcdFolder {
			return disk.Check()
		}
	}
	return nil
}
