package installconfig

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/pki"
)

func TestAnUnusableLoginCostsOnlyItself(t *testing.T) {
	for _, bad := range []string{`{"auth":"abc"}`, `{"auth":"bTpwdw="}`, `{"auth":7}`, `{"username":"m","email":1}`, `"text"`, `{}`} {
		config, notices, err := Parse([]byte(onLocal + `pullSecret: '{"auths":{"bad":` + bad + `,"good":{"auth":"bTpwdw"}}}'`))
		require.NoError(t, err)
		assert.JSONEq(t, `{"auths":{"good":{"auth":"bTpwdw"}}}`, config.PullSecret)
		require.Len(t, notices, 1)
		assert.Contains(t, notices[0].Message, "auth for bad")
	}
}

func TestAnUnreadableCertificateCostsOnlyItself(t *testing.T) {
	keys, err := pki.Generate(time.Now())
	require.NoError(t, err)
	good := string(keys.Authorities[pki.Root].Cert)
	bundle, err := json.Marshal("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n" + good)
	require.NoError(t, err)
	config, notices, err := Parse(fmt.Appendf(nil, "%sadditionalTrustBundle: %s", onLocal, bundle))
	require.NoError(t, err)
	assert.Contains(t, config.AdditionalTrustBundle, good)
	require.Len(t, notices, 1)
	assert.Contains(t, notices[0].Message, "certificate 1 cannot be read")
}

func TestAProxyWantsTheMachineNetwork(t *testing.T) {
	for more, warnings := range map[string]int{"": 1, "networking: {machineNetwork: [cidr: 10.0.0.0/16]}": 0, "networking: {machineCIDR: 10.0.0.0/16}": 0} {
		_, notices, err := Parse([]byte(onNone + "proxy: {httpsProxy: 'http://proxy.test'}\n" + more))
		require.NoError(t, err)
		assert.Len(t, notices, warnings, more)
	}
}
