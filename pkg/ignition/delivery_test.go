package ignition

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSplitOffTakesOnlyTheClustersPlainFiles(t *testing.T) {
	const kept = `{"path": "/etc/motd", "mode": 420, "contents": {"source": "data:,hello"}},
		{"path": "/etc/cluster/mine", "mode": 420, "user": {"name": "core"}, "contents": {"source": "data:,a"}},
		{"path": "/etc/cluster/far", "mode": 420, "contents": {"source": "https://files.example/far"}}`
	config := func(files string) string {
		return `{"ignition": {"version": "3.5.0"}, "storage": {"newer": 1, "files": [` + files + `]}}`
	}
	rest, files, err := SplitOff([]byte(config(`{"path": "/etc/cluster/pki/ca.key", "mode": 384, "contents": {"source": "data:;base64,a2V5"}},` + kept)))
	require.NoError(t, err)
	assert.JSONEq(t, config(kept), string(rest))
	assert.Equal(t, []DeliveredContent{{"/etc/cluster/pki/ca.key", 0o600, []byte("key")}}, files)

	_, _, err = SplitOff([]byte("{}"))
	assert.ErrorContains(t, err, "no list of files")
}
