package preflight

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the generated docs")

const (
	page          = "../../../../../docs/aws-permissions.md"
	updateCommand = "go test ./pkg/platform/aws/internal/preflight -update"
)

func policyDocument(t *testing.T) string {
	type entry struct {
		Sid, Effect, Resource string
		Action                []string
	}
	document := struct {
		Version   string
		Statement []entry
	}{Version: "2012-10-17"}
	for _, s := range policy {
		document.Statement = append(document.Statement, entry{s.id, "Allow", "*", s.actions})
	}
	data, err := json.MarshalIndent(document, "", "  ")
	require.NoError(t, err)
	return string(data)
}

func TestDocsAreCurrent(t *testing.T) {
	current, err := os.ReadFile(page)
	require.NoError(t, err)
	const marker = updateCommand + " -->\n"
	prose, _, found := strings.Cut(string(current), marker)
	require.True(t, found, "the page has lost the comment that starts its generated part")

	checked := map[need]string{always: "yes", forNewVPC: "unless you give `subnets`", forAddons: "with either add-on", never: "no"}
	want := prose + marker + "\n| Statement | For | Checked |\n|---|---|---|\n"
	for _, s := range policy {
		want += fmt.Sprintf("| `%s` | %s | %s |\n", s.id, s.purpose, checked[s.need])
	}
	want += "\n```json\n" + policyDocument(t) + "\n```\n"
	if *update {
		require.NoError(t, os.WriteFile(page, []byte(want), 0o644))
		return
	}
	assert.Equal(t, want, string(current), "%s is stale; run %s", page, updateCommand)
}

func TestPolicyFitsOneManagedPolicy(t *testing.T) {
	// IAM does not count white space.
	assert.LessOrEqual(t, len(strings.Join(strings.Fields(policyDocument(t)), "")), 6144)
}
