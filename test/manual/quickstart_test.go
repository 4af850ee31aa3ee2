//go:build e2e

package manual

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// The test is root already, and has no Docker daemon. MAKEFLAGS would pass on the variables of the make that runs the test.
const standIns = `
sudo() { "$@"; }
docker() { [ "$*" = 'save shop:1' ] && cat shop.tar; }
export -f sudo docker
unset MAKEFLAGS
`

// quickStart follows the README up to its first heading. It works in a copy of the checkout, as `make cluster` replaces the installer.
func quickStart(t *testing.T) {
	terminal := harness.NewTerminal(t)
	entries, err := os.ReadDir("../..")
	require.NoError(t, err)
	for _, entry := range entries {
		if file := entry.Name(); file != "bin" && file != "dist" && !strings.ContainsAny(file[:1], "._") {
			harness.Shell(`cp -r "../../$1" "$2"`, file, terminal.Folder).OK(t)
		}
	}
	tag, err := name.NewTag("shop:1")
	require.NoError(t, err)
	require.NoError(t, tarball.WriteToFile(filepath.Join(terminal.Folder, "shop.tar"), tag, harness.Workload(t)))
	terminal.Run(t, standIns)

	d := harness.DirAt(t, filepath.Join(terminal.Folder, "_cluster"))
	page := terminal.Follow(t, section(t, "README.md", ""))
	page.Serve("make cluster", consoleAddress, func(address string) {
		assert.Contains(t, fetch(t, address+"nodes"), d.Machine("worker-0").Name())
	})
	assert.Regexp(t, `shop-\S+ was called by`, page.Run("curl"))

	const destroy = "sudo make destroy"
	require.Contains(t, harness.ReadPage(t, "README.md"), "`"+destroy+"`")
	machine := string(d.Machine("master-0"))
	require.DirExists(t, machine)
	terminal.Run(t, destroy)
	assert.NoDirExists(t, machine)
}
