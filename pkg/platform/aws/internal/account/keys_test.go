package account

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	exampleID     = "AKIAIOSFODNN7EXAMPLE"
	exampleSecret = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"
	exampleKeys   = "aws_access_key_id = " + exampleID + "\naws_secret_access_key = " + exampleSecret + "\n"
)

func TestSaveKeys(t *testing.T) {
	const other = "[dev.2]\naws_access_key_id = other\n"
	for _, c := range []struct{ name, before, after, err string }{
		{"after other profiles", "; mine\n" + other, "; mine\n" + other + "[dev]\n" + exampleKeys, ""},
		{"after a last line with no end", strings.TrimSpace(other), other + "[dev]\n" + exampleKeys, ""},
		{"into a profile that has no keys", "[dev] # mine\nregion = x\n" + other, "[dev] # mine\n" + exampleKeys + "region = x\n" + other, ""},
		{"never over keys", "[dev]\naws_access_key_id =\n", "[dev]\naws_access_key_id =\n", "already has"},
	} {
		t.Run(c.name, func(t *testing.T) {
			file, link := filepath.Join(t.TempDir(), "dotfile"), filepath.Join(t.TempDir(), "credentials")
			require.NoError(t, os.WriteFile(file, []byte(c.before), 0o600))
			require.NoError(t, os.Symlink(file, link))

			if err := SaveKeys(link, "dev", exampleID, exampleSecret); c.err == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, c.err)
			}
			after, err := os.ReadFile(file)
			require.NoError(t, err)
			assert.Equal(t, c.after, string(after))
		})
	}
}

func TestSaveKeysMakesAPrivateFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), ".aws", "credentials")
	require.ErrorContains(t, SaveKeys(file, "default", exampleID, exampleSecret+"\n[other]"), "not an IAM user's keys")
	require.NoFileExists(t, file)

	require.NoError(t, SaveKeys(file, "default", exampleID, exampleSecret))
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}
