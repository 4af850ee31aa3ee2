package installconfig

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// header takes three lines, and the others four.
const (
	header  = "apiVersion: v1\nbaseDomain: example.com\nmetadata: {name: demo}\n"
	onLocal = header + "platform: {local: {}}\n"
	onNone  = header + "platform: {none: {}}\n"
	onAWS   = header + "platform: {aws: {region: us-east-1}}\n"

	// secret is in every credential of the tests, and must be in no output.
	secret    = "hunter2"
	publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGt6oMHjie+mZvJn29/YDSMW9tpypdvk/RFp3SZKpIaS a@example.com"
)

// samples name the files in testdata, which use every section between them.
var samples = []string{"none", "aws", "openstack", "libvirt"}

func mustParse(t require.TestingT, text string) *Config {
	config, _, err := Parse([]byte(text))
	require.NoError(t, err)
	return config
}

func sample(t *testing.T, name string) *Config {
	t.Helper()
	return mustParse(t, readFile(t, "testdata/"+name+".yaml"))
}

// refusal is a config with one mistake, and part of the one finding on it.
type refusal struct {
	config, want string
}

func testRefusals(t *testing.T, cases map[string]refusal) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			config, _, err := Parse([]byte(c.config))
			var invalid *Error
			require.ErrorAs(t, err, &invalid)
			require.Nil(t, config)
			require.Len(t, invalid.Findings, 1, err.Error())
			require.ErrorContains(t, err, c.want)
			require.NotContains(t, err.Error(), secret)
		})
	}
}
