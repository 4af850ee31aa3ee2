package inventory

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMatches(t *testing.T) {
	for _, tt := range []struct {
		change       string
		folder, file bool
	}{
		{"true", true, true},
		{"cp -R image copy && rm -r image && mv copy image", true, true},
		{": >image/bin/sh", false, true},
		{"rm image/init", false, true},
		{"rmdir image/proc", false, true},
		{"mv image/bin/sh image/bin/ls", false, true},
		{"echo more >image/extra", false, true},
		{"printf cut >disk", true, false},
		{"rm image/.inventory disk.inventory", false, false},
		{"rm -r image disk", false, false},
	} {
		t.Run(tt.change, func(t *testing.T) {
			dir := t.TempDir()
			shell := func(script string) {
				cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
				cmd.Dir, cmd.Stderr = dir, os.Stderr
				require.NoError(t, cmd.Run())
			}
			shell("mkdir -p image/bin image/proc; echo a shell >image/bin/sh; ln -s /nowhere image/init; echo a disk >disk")
			folder, file := filepath.Join(dir, "image"), filepath.Join(dir, "disk")
			require.NoError(t, Record(folder))
			require.NoError(t, Record(file))
			shell(tt.change)
			assert.Equal(t, tt.folder, Matches(folder), "the folder")
			assert.Equal(t, tt.file, Matches(file), "the file")
		})
	}
}
