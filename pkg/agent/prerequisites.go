package agent

import (
	"context"
	"fmt"

	"github.com/google/renameio/v2"

	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/api"
)

// awaitPrerequisites returns once the operating system has all that a node needs. Until then it tells the cluster what is missing.
func (n node) awaitPrerequisites(ctx context.Context) error {
	for {
		lacking := host.Check(n.config.Network)
		if lacking == nil {
			return nil
		}
		fault := fmt.Sprintf("%s cannot join: %v", n.self.Name, lacking)
		n.log.Error(fault)
		if err := n.masters.ReportFault(ctx, fault); err != nil {
			n.log.Debugf("Reporting that: %v", err)
		}
		if !loop.Sleep(ctx, api.FaultLifetime/6) {
			return context.Cause(ctx)
		}
	}
}

// saveFault leaves a machine's report where the bootstrap machine's node API finds it.
func saveFault(_ context.Context, text string) error {
	return renameio.WriteFile(api.FaultFile, []byte(text), 0o644)
}
