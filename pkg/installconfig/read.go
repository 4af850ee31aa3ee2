package installconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/installer/installer/internal/input"
)

// FileName is the name of the config in an install directory.
const FileName = "install-config.yaml"

const maxFileSize = 1 << 20

// Read returns the bytes of the config in dir. The error wraps fs.ErrNotExist
// only if there is no sign of a config, so that a caller may offer to write
// one: a misnamed file and a broken link are errors of their own.
func Read(dir string) ([]byte, error) {
	path := filepath.Join(dir, FileName)
	data, err := input.ReadFile(path, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, explainAbsence(path, err)
	} else if input.Refused(err) {
		return nil, fileError(err.Error())
	}
	return data, err
}

func explainAbsence(path string, absent error) error {
	if target, err := os.Readlink(path); err == nil {
		return fileError(fmt.Sprintf("it is a link to %s, which does not exist", target))
	}
	misnamed := strings.TrimSuffix(path, ".yaml") + ".yml"
	if _, err := os.Lstat(misnamed); err == nil {
		return fileError(fmt.Sprintf("found %s instead; rename it to %s", misnamed, FileName))
	}
	return absent
}
