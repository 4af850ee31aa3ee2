package installconfig

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestKubernetesVersionIsAMinor(t *testing.T) {
	for _, written := range []string{`1.34`, `"1.34"`, `v1.34`, `V1.34`, `1.34.3`, `'v1.34.3'`} {
		assert.Equal(t, "1.34", mustParse(t, onLocal+"kubernetes: {version: "+written+"}").Kubernetes.Version, written)
	}
	assert.Empty(t, mustParse(t, onLocal).Kubernetes.Version, "a running cluster keeps its own")
	const newField = "compute: [{name: worker, kubelet: {tlsCurvePreferences: [29]}}]\n"
	assert.JSONEq(t, `{"tlsCurvePreferences": [29]}`, string(mustParse(t, onLocal+newField+"kubernetes: {version: 1.36}").Compute[0].Kubelet))
	testRefusals(t, map[string]refusal{
		"another patch":            {onLocal + "kubernetes: {version: 1.34.1}", "has 1.34 as 1.34.3"},
		"a minor that ends in 0":   {onLocal + "kubernetes: {version: 1.30}", "no Kubernetes 1.30; it has 1.33, 1.34"},
		"no number":                {onLocal + "kubernetes: {version: latest}", "is not a Kubernetes minor"},
		"a field of no minor":      {onLocal + "compute: [{name: worker, kubelet: {defaultPodSysctls: {a: b}}}]", "unknown key"},
		"a field of a later minor": {onLocal + newField + "kubernetes: {version: 1.35}", "needs kubernetes.version to be 1.36"},
	})
}
