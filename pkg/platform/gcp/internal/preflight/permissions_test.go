package preflight

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the generated docs")

func TestDocsAreCurrent(t *testing.T) {
	const page, command = "../../../../../docs/gcp-permissions.md", "go test ./pkg/platform/gcp/internal/preflight -update"
	current, err := os.ReadFile(page)
	require.NoError(t, err)
	prose, _, found := strings.Cut(string(current), command+" -->\n")
	require.True(t, found, "the page has lost the comment that starts its generated part")

	want := prose + command + " -->\n"
	for _, g := range permissionGroups {
		where := "In the cluster's project."
		switch {
		case g.inHost:
			where = "In the host project of a shared VPC, and otherwise in the cluster's."
		case g.newNetwork:
			where = "In the cluster's project, unless you give `network`."
		case g.optional:
			where = "In either project. They are not checked."
		}
		want += "\n### " + g.title + "\n\n" + where + "\n\n```\n" + strings.Join(g.permissions, "\n") + "\n```\n"
	}
	if *update {
		require.NoError(t, os.WriteFile(page, []byte(want), 0o644))
		return
	}
	assert.Equal(t, want, string(current), "%s is stale; run %s", page, command)
}
