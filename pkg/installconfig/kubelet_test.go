package installconfig

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestKubeletIsReadLikeTheRestOfTheFile(t *testing.T) {
	config := mustParse(t, onLocal+`
controlPlane:
  kubelet:
    MAXPODS: "50"
    failSwapOn: no
    systemReserved: {cpu: 1}
    syncFrequency: 1m30s
    memoryThrottlingFactor: 0.8
    allowedUnsafeSysctls: [net.core.somaxconn]
    logging: {verbosity: 2, flushFrequency: 5s}
    podPidsLimit:
`)
	assert.JSONEq(t, `{"maxPods": 50, "failSwapOn": false, "systemReserved": {"cpu": "1"}, "syncFrequency": "1m30s", "memoryThrottlingFactor": 0.8,
		"allowedUnsafeSysctls": ["net.core.somaxconn"], "logging": {"verbosity": 2, "flushFrequency": "5s"}}`, string(config.ControlPlane.Kubelet))
}

func TestRefusedPoolSettings(t *testing.T) {
	const kubelet = onLocal + "controlPlane:\n  kubelet:\n    "
	testRefusals(t, map[string]refusal{
		"an unknown field":  {kubelet + "maxPod: 5", "line 7: controlPlane.kubelet.maxPod: unknown key; did you mean maxPods?"},
		"a nested one":      {kubelet + "logging:\n      colour: red", "line 8: controlPlane.kubelet.logging.colour: unknown key"},
		"not a number":      {kubelet + "maxPods: many", `line 7: controlPlane.kubelet.maxPods: "many" is not a number`},
		"too large":         {kubelet + "maxPods: 9999999999", "is not a number that this field can hold"},
		"not a duration":    {kubelet + "syncFrequency: 90", "is not a duration"},
		"not a list":        {kubelet + "allowedUnsafeSysctls: all", "must be a list"},
		"not a quantity":    {kubelet + "kubeReserved: {memory: 1GB}", "kubeReserved[memory]: \"1GB\" is not a quantity"},
		"no such resource":  {kubelet + "kubeReserved: {ram: 1Gi}", "cannot be reserved"},
		"one of ours":       {kubelet + "authentication: {anonymous: {enabled: true}}", "line 7: controlPlane.kubelet.authentication: the installer sets this field"},
		"the masters' role": {onLocal + "compute: [{labels: {node-role.kubernetes.io/master: ''}}]", "a pool cannot set this label"},
		"a role as a name":  {onLocal + "compute: [{name: control-plane}]", "is reserved"},
	})
}
