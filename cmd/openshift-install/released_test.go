package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/install"
)

// A line of the file is a command, or a command and a flag with its type and any shorthand.
// A release adds its new commands and flags there, and no line is ever changed.
func TestReleasedCommandsAndFlags(t *testing.T) {
	released, err := os.ReadFile("testdata/released/commands.txt")
	require.NoError(t, err)
	require.NotEmpty(t, released)
	for line := range strings.Lines(string(released)) {
		line = strings.TrimSpace(line)
		path, flag, _ := strings.Cut(line, " --")
		name, _, _ := strings.Cut(flag, " ")
		command, _, err := newRoot(newOptions(install.NewLog(io.Discard))).Find(strings.Fields(path)[1:])
		if assert.NoError(t, err, line) {
			assert.Equal(t, line, describeFlag(command, name))
		}
	}
}

func describeFlag(command *cobra.Command, name string) string {
	flag := command.Flag(name)
	if flag == nil {
		return command.CommandPath()
	}
	text := fmt.Sprintf("%s --%s %s", command.CommandPath(), flag.Name, flag.Value.Type())
	if flag.Shorthand != "" {
		text += " -" + flag.Shorthand
	}
	return text
}
