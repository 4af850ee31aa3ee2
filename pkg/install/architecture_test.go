package install

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "draw the graph in the architecture page again")

func TestArchitecturePageHasTheGraph(t *testing.T) {
	const page = "../../docs/architecture.md"
	var dot strings.Builder
	require.NoError(t, WriteGraph(&dot))

	// Mermaid, because Markdown viewers draw it.
	graph := "```mermaid\nflowchart LR\n"
	id := strings.NewReplacer("-", "_", ".", "_", "/", "_").Replace
	for _, node := range regexp.MustCompile(`"(.+)" \[shape=(\w+)\]`).FindAllStringSubmatch(dot.String(), -1) {
		graph += fmt.Sprintf(map[string]string{"box": "  %s[%q]\n", "ellipse": "  %s([%q])\n"}[node[2]], id(node[1]), node[1])
	}
	for _, edge := range regexp.MustCompile(`"(.+)" -> "(.+)"`).FindAllStringSubmatch(dot.String(), -1) {
		graph += fmt.Sprintf("  %s --> %s\n", id(edge[1]), id(edge[2]))
	}

	text, err := os.ReadFile(page)
	require.NoError(t, err)
	block := regexp.MustCompile("```mermaid\n[^`]*")
	if *update {
		text = block.ReplaceAllLiteral(text, []byte(graph))
		require.NoError(t, os.WriteFile(page, text, 0o644))
	}
	assert.Equal(t, graph, string(block.Find(text)), "run this test with -update")
}
