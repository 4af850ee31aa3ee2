package installconfig

import (
	"flag"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/installconfig/internal/reference"
)

var update = flag.Bool("update", false, "rewrite the generated docs")

const (
	referencePage = "../../docs/install-config.md"
	schemaFile    = "../../docs/install-config.schema.json"
	updateCommand = "go test ./pkg/installconfig -update"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestDocsAreCurrent(t *testing.T) {
	root, err := documentedSchema()
	require.NoError(t, err)
	jsonSchema, err := reference.JSONSchema(root, reflect.TypeFor[Platform]())
	require.NoError(t, err)
	const marker = updateCommand + " -->\n"
	prose, _, found := strings.Cut(readFile(t, referencePage), marker)
	require.True(t, found, "the page has lost the comment that starts its generated part")

	for path, want := range map[string]string{
		referencePage: prose + marker + "\n" + reference.Markdown(root),
		schemaFile:    string(jsonSchema),
	} {
		if *update {
			require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
		}
		assert.Equal(t, want, readFile(t, path), "%s is stale; run %s", path, updateCommand)
	}
}

// An example is valid, unless the block after it shows its error.
func TestDocsExamples(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```(\\w+)\n(.*?)\n```").FindAllStringSubmatch(readFile(t, referencePage), -1)
	require.NotEmpty(t, blocks)
	for i, block := range blocks {
		if block[1] != "yaml" {
			continue
		}
		_, _, err := Parse([]byte(block[2]))
		if i+1 < len(blocks) && blocks[i+1][1] == "text" {
			assert.EqualError(t, err, blocks[i+1][2])
		} else {
			assert.NoError(t, err, block[2])
		}
	}
}

func TestEveryFieldIsDocumented(t *testing.T) {
	root := newSchema()
	require.NoError(t, root.Document(source))
	for field := range root.All() {
		if field != root {
			assert.NotEmpty(t, field.Doc, "%s needs a comment, in a file that explain.go embeds", field.Path)
		}
	}
}

func TestExplain(t *testing.T) {
	for name, c := range map[string]struct{ path, want, wantErr string }{
		"the root":         {path: "installconfig", want: "\n  baseDomain <string>\n    Required. The DNS domain"},
		"any letter case":  {path: "InstallConfig.NETWORKING.mtu", want: "RESOURCE: installconfig.networking.mtu <integer>\n  The MTU"},
		"through a list":   {path: "installconfig.compute[0].taints.effect", want: "`NoSchedule`"},
		"a misspelt field": {path: "installconfig.platfrom", wantErr: "did you mean platform?"},
		"an old name":      {path: "installconfig.networking.serviceCIDR", wantErr: "it is now serviceNetwork[0]"},
		"no root":          {path: "networking", wantErr: "starts with installconfig"},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			err := Explain(&out, c.path)
			if c.wantErr != "" {
				assert.ErrorContains(t, err, c.wantErr)
				return
			}
			require.NoError(t, err)
			assert.Contains(t, out.String(), c.want)
		})
	}
}
