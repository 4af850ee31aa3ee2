package handover

import (
	"context"
	"sync"

	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/api"
)

// ControlPlane probes what must work before Run can report anything in the cluster.
func (h *Handover) ControlPlane(ctx context.Context, masters members.List) []api.Condition {
	ctx, cancel := context.WithTimeout(ctx, probe.Timeout)
	defer cancel()
	var etcd, balanced []error
	var probing sync.WaitGroup
	probing.Go(func() { etcd = h.Endpoints.Etcd.Masters(ctx, masters) })
	if err := h.Client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error(); err != nil {
		balanced = append(balanced, err)
	}
	probing.Wait()
	return []api.Condition{condition(etcdHealthy, etcd), condition("the bootstrap machine reaches the API", balanced)}
}
