package installconfig

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMonitoringRefusals(t *testing.T) {
	with := func(settings string) string { return onLocal + "addons: [monitoring]\nmonitoring: {" + settings + "}" }
	testRefusals(t, map[string]refusal{
		"retention":        {with("retention: 7"), "such as 36h or 2w"},
		"a small volume":   {with("volumeSize: 20"), "at least 1Gi"},
		"no storage":       {with("volumeSize: 20Gi"), "needs the add-on storage"},
		"a file's name":    {with("rules: rules.yaml"), "that has the key groups"},
		"text and no YAML": {with(`alertmanager: "route: [a"`), "is not valid YAML"},
	})
}

func TestAlertmanagersConfigIsSecret(t *testing.T) {
	config := mustParse(t, onLocal+`addons: [monitoring]
monitoring:
  alertmanager: |
    route: {receiver: a}
    receivers: [{name: a, slack_configs: [{api_url: "https://chat.example/hook"}]}]
`)
	assert.Equal(t, mask, config.Redacted().Monitoring.Alertmanager)
	assert.Contains(t, config.Secrets(), "https://chat.example/hook")
}
