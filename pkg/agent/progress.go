package agent

import (
	"context"
	"os"
	"path/filepath"

	"github.com/installer/installer/pkg/agent/internal/configserver"
	"github.com/installer/installer/pkg/agent/internal/handover"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/api"
)

// progress answers an installer that waits for the bootstrap machine.
func (m machine) progress(server *configserver.Server, registry *members.Registry, heir *handover.Handover) func(context.Context) api.Progress {
	return func(ctx context.Context) api.Progress {
		p := registry.Progress()
		served, refusal := server.Visits()
		p.Served = served
		if p.Refusal == "" {
			p.Refusal = refusal
		}
		for _, c := range m.config.Release.For(api.ForNodes, api.ForMasters) {
			if _, err := os.Stat(filepath.Join(api.ReleaseDir, c.File)); err != nil {
				p.Lacking = append(p.Lacking, c.Name)
			}
		}
		if masters := registry.Frozen(); masters != nil {
			p.ControlPlane = heir.ControlPlane(ctx, masters)
		}
		return p
	}
}
