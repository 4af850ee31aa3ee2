package libvirt

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/platform"
)

type typist struct {
	platform.Prompter
	lines []string
}

func (t *typist) Input(context.Context, platform.Question) (line string, err error) {
	line, t.lines = t.lines[0], t.lines[1:]
	return line, nil
}

func TestInterviewAsksAgainOnlyForAURIThatCannotWork(t *testing.T) {
	log, logged := test.NewNullLogger()
	stopped := "qemu+unix:///system?socket=" + filepath.Join(t.TempDir(), "socket")
	answers, err := New(log).Interview(t.Context(), &typist{lines: []string{"qemu:///session", stopped}})
	require.NoError(t, err)
	assert.Equal(t, stopped, answers.Platform.Libvirt.URI)
	require.Len(t, logged.Entries, 2)
	assert.Contains(t, logged.Entries[0].Message, "system daemon")
	assert.Contains(t, logged.Entries[1].Message, "check that the daemon runs")
}
