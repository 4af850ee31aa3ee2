package local

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/installer/installer/pkg/api"
)

// Command implements platform.Commander.
func (*Platform) Command(ctx context.Context, metadata api.Metadata, machine string, terminal bool, args []string) (*exec.Cmd, error) {
	c, err := openCluster(metadata)
	if err != nil {
		return nil, err
	}
	all, err := c.group().Machines()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, m := range all {
		short := strings.TrimPrefix(m.Name, c.infraID+"-")
		if names = append(names, short); machine != short && machine != m.Name {
			continue
		}
		if running, err := m.Running(ctx); err != nil {
			return nil, err
		} else if !running {
			return nil, fmt.Errorf("%s is stopped; run `start cluster`", m.Name)
		}
		if terminal {
			return m.TerminalCommand(ctx, args...), nil
		}
		return m.Command(ctx, args...), nil
	}
	if names == nil {
		return nil, fmt.Errorf("cluster %s has no machines on this host: run `create cluster` first", c.infraID)
	}
	return nil, fmt.Errorf("there is no machine %q; give one of %s", machine, strings.Join(names, ", "))
}
