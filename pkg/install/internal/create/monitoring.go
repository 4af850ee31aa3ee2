package create

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/exit"
)

// anyURL finds those in a checker's message: a webhook's is its secret.
var anyURL = regexp.MustCompile(`\w+://[^"\n]*`)

// checkMonitoring has the release's own checkers read the user's rules and Alertmanager's config.
func (c *creation) checkMonitoring(ctx context.Context) error {
	config := c.Outside.Config
	for _, check := range []struct {
		field, text string
		command     []string
	}{
		{"rules", config.Monitoring.Rules, []string{"promtool", "check", "rules"}},
		{"alertmanager", config.Monitoring.Alertmanager, []string{"amtool", "check-config"}},
	} {
		if strings.TrimSpace(check.text) == "" || !slices.Contains(config.Addons, api.MonitoringAddon) {
			continue
		}
		release, err := c.Outside.Release.Open(ctx)
		if err != nil {
			return err
		}
		program, err := release.Tool(check.command[0])
		if err != nil {
			return err
		}
		cmd := exec.CommandContext(ctx, program, check.command[1:]...)
		cmd.Stdin = strings.NewReader(check.text)
		if output, err := cmd.CombinedOutput(); err != nil {
			return exit.Config.Wrap(fmt.Errorf("monitoring.%s does not pass %s (%w). Line numbers count from its first line:\n%s",
				check.field, check.command[0], err, anyURL.ReplaceAllString(strings.TrimSpace(string(output)), "(a URL)")))
		}
	}
	return nil
}
