package assemble

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheckAgent(t *testing.T) {
	tests := []struct{ name, path, goos, goarch, want string }{
		{"ours", agentPackage, "linux", "amd64", ""},
		{"another program", "example.com/cluster-agent", "linux", "amd64", "another program"},
		{"another system", agentPackage, "darwin", "amd64", "built for darwin/amd64"},
		{"another architecture", agentPackage, "linux", "arm64", "built for linux/arm64"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			err := checkAgent(&debug.BuildInfo{
				Path:     tt.path,
				Settings: []debug.BuildSetting{{Key: "GOOS", Value: tt.goos}, {Key: "GOARCH", Value: tt.goarch}},
			})
			if tt.want == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, tt.want)
			}
		})
	}
}

func TestAgentThatIsNoGoProgram(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cluster-agent")
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"), 0o755))
	_, _, err := recordAgent(t.TempDir(), path)
	require.ErrorContains(t, err, "no usable cluster-agent at "+path)
	assert.ErrorContains(t, err, "GOOS=linux GOARCH=amd64 go build")
}
