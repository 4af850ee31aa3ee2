//go:build e2e

package e2e

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// One stored client of a cloud's SDK can bring all of its calls back: see account.EC2 in pkg/platform/aws.
func TestInstallerIsUnder100MiB(t *testing.T) {
	program, err := os.Stat("../../bin/plain/openshift-install")
	require.NoError(t, err)
	assert.Less(t, program.Size(), int64(100<<20))
}
