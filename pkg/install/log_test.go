package install

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
)

func TestALogThatIsStartedTwiceHasEachLineOnce(t *testing.T) {
	log, dir := NewLog(io.Discard), asset.Dir{Path: t.TempDir()}
	defer log.Close()
	require.NoError(t, log.copyTo(dir))
	require.NoError(t, log.copyTo(dir))
	log.Info("once")
	text, err := os.ReadFile(dir.Join(command.LogFile))
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(string(text), "once"))
}
