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
	var etcd, direct, balanced []error
	var probing sync.WaitGroup
	probing.Go(func() { etcd = h.Endpoints.Etcd.Masters(ctx, masters) })
	probing.Go(func() { direct = h.Endpoints.API.Masters(ctx, masters) })
	if err := h.Client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error(); err != nil {
		balanced = append(balanced, err)
	}
	probing.Wait()
	// What the masters say tells more than a balancer's silence.
	if balanced != nil {
		balanced = append(direct, balanced...)
	}
	return []api.Condition{condition(etcdHealthy, etcd), condition("the bootstrap machine reaches the API", balanced)}
}
