package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML reads YAML documents as kubectl does, and leaves out the empty ones.
func YAML(text []byte) ([]Document, error) {
	if err := checkCount(text, 1); err != nil {
		return nil, err
	}
	var documents []Document
	source := bytes.NewReader(text)
	c := converter{anchors: map[*yaml.Node]*converted{}}
	for decoder, lastLine := yaml.NewDecoder(source), 1; ; {
		var node yaml.Node
		switch err := decoder.Decode(&node); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return nil, syntaxError(text[:len(text)-source.Len()], lastLine, err)
		}
		root := node.Content[0]
		lastLine, c.warnings = node.Line, nil
		result, err := c.convert(root, 0)
		if err != nil && !errors.Is(err, errNotJSON) {
			return nil, err
		}
		document := Document{Line: root.Line, ItemLines: itemLines(root), Warnings: c.warnings}
		if err == nil {
			document.JSON, err = json.Marshal(result.value)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", root.Line, errNotJSON)
		}
		if result.value != nil {
			documents = append(documents, document)
		}
	}
}

func itemLines(root *yaml.Node) (lines []int) {
	for i := 0; i+1 < len(root.Content); i += 2 {
		if root.Content[i].Value == "items" {
			for _, item := range root.Content[i+1].Content {
				lines = append(lines, item.Line)
			}
		}
	}
	return lines
}

// isDepthError recognises the limit that both libraries have of their own, far past ours.
func isDepthError(err error) bool { return strings.Contains(err.Error(), "exceeded max depth") }

// largestSearched is the most that is parsed again to find a line. Past it, the line is that at which the parser stopped reading.
const largestSearched = 1 << 20

// syntaxError gives an error its line, which the library's own message lacks or has only roughly: the last line of the
// shortest beginning of the text that fails in the same way. The lines before the last good document are not parsed again.
func syntaxError(text []byte, lastGood int, err error) error {
	var ends []int
	end := 0
	for line := range bytes.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	skipped := min(lastGood, len(ends)) - 1
	start := slices.Concat([]int{0}, ends)[skipped]
	line := skipped + 1 + sort.Search(len(ends)-skipped-1, func(n int) bool {
		if len(text)-start > largestSearched {
			return false
		}
		decoder := yaml.NewDecoder(io.MultiReader(strings.NewReader(strings.Repeat("\n", skipped)), bytes.NewReader(text[start:ends[skipped+n]])))
		for {
			if first := decoder.Decode(new(yaml.Node)); first != nil {
				return first.Error() == err.Error()
			}
		}
	})
	if isDepthError(err) {
		return tooDeep(line)
	}
	problem := errorPrefix.ReplaceAllString(err.Error(), "")
	// The one message that quotes the file: a password that starts with * reads as an alias.
	if strings.HasPrefix(problem, "unknown anchor") {
		problem = "a value that starts with * must be in quotes, or name an anchor"
	}
	return fmt.Errorf("line %d: %s", line, problem)
}

var errorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
