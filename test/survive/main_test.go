//go:build e2e

// Package survive breaks installs and changes, and sees that they recover or say what is wrong.
package survive

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

const configFile = "install-config.yaml"

func TestMain(m *testing.M) { harness.Main(m) }

// dropIn adds lines to the agent's service on a pool's machines.
func dropIn(t *testing.T, d *harness.Dir, pool, lines string) {
	contents, err := json.Marshal("[Service]\n" + lines)
	require.NoError(t, err)
	d.Write("openshift/"+pool+".json", fmt.Sprintf(`{"apiVersion": "machineconfiguration.openshift.io/v1", "kind": "MachineConfig",
		"metadata": {"name": %[1]q, "labels": {"machineconfiguration.openshift.io/role": %[1]q}},
		"spec": {"config": {"ignition": {"version": "3.3.0"}, "systemd": {"units": [
			{"name": "cluster-agent.service", "dropins": [{"name": "test.conf", "contents": %s}]}]}}}}`, pool, contents))
}

// held keeps the agent from starting until release is called.
const held = "TimeoutStartSec=infinity\nExecStartPre=/bin/sh -c 'until [ -e /etc/released ]; do sleep 0.2; done'\n"

func release(t *testing.T, m harness.Machine) { m.Exec("touch", "/etc/released").OK(t) }
