package agent

import (
	"context"

	"github.com/installer/installer/pkg/agent/internal/components"
	"github.com/installer/installer/pkg/agent/internal/configserver"
	"github.com/installer/installer/pkg/agent/internal/handover"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/api"
)

// progress answers an installer that waits for the bootstrap machine.
func (m machine) progress(server *configserver.Server, registry *members.Registry, transfer *handover.Handover) func(context.Context) api.Progress {
	return func(ctx context.Context) api.Progress {
		p := registry.Progress()
		served, refusal := server.Visits()
		p.Served = served
		if p.Refusal == "" {
			p.Refusal = refusal
		}
		for _, c := range (components.Store{Dir: api.ReleaseDir}).Missing(m.config.Release.For(api.ForNodes, api.ForMasters)) {
			p.Lacking = append(p.Lacking, c.Name)
		}
		if masters := registry.Frozen(); masters != nil {
			p.ControlPlane = transfer.ControlPlane(ctx, masters)
		}
		return p
	}
}
