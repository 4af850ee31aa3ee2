package terraform

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func transcript(logged *test.Hook) string {
	var text strings.Builder
	for _, entry := range logged.AllEntries() {
		text.WriteString(entry.Message + "\n")
	}
	return text.String()
}

func TestReport(t *testing.T) {
	const output = `not JSON
{"type":"planned_change","change":{"action":"create","resource":{"addr":"a.new"}}}
{"type":"planned_change","change":{"action":"replace","resource":{"addr":"a.tainted"}}}
{"type":"planned_change","change":{"action":"read","resource":{"addr":"data.a.late"}}}
{"type":"apply_complete","hook":{"action":"read","resource":{"addr":"data.a.late"}}}
{"type":"apply_complete","hook":{"action":"delete","resource":{"addr":"a.tainted"}}}
{"type":"apply_complete","hook":{"action":"create","resource":{"addr":"a.tainted"}}}
{"type":"diagnostic","diagnostic":{"severity":"warning","summary":"deprecated"}}
{"type":"diagnostic","diagnostic":{"severity":"error","address":"a.new","summary":"GET https://b.test/c?Signature=x failed","detail":"token hunter2"}}
`
	log, logged := test.NewNullLogger()
	r := newReport(log, []string{"", "hunter2"})
	_, err := io.Copy(r, iotest.OneByteReader(strings.NewReader(output)))
	require.NoError(t, err)

	assert.Equal(t, "1 of 2 resources: a.tainted\n", transcript(logged))
	assert.Equal(t, []string{"create a.new", "replace a.tainted"}, r.changes())
	assert.EqualError(t, r.failure(t.Context(), errors.New("exit status 1")), "a.new: GET https://b.test/c?*** failed: token ***")
}
