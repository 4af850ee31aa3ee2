package upgrade

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// SaveSnapshot writes a snapshot of etcd to a file, which appears only if the snapshot ends in its own digest.
func SaveSnapshot(name string, snapshot io.Reader) error {
	file, err := renameio.NewPendingFile(name, renameio.WithTempDir(filepath.Dir(name)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer file.Cleanup()
	size, err := io.Copy(file, snapshot)
	if err != nil {
		return err
	}
	sum, trailer := sha256.New(), make([]byte, sha256.Size)
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, max(size-sha256.Size, 0))); err != nil {
		return err
	}
	if _, err := file.ReadAt(trailer, size-sha256.Size); err != nil || size == sha256.Size || !bytes.Equal(trailer, sum.Sum(nil)) {
		return errors.New("the snapshot is incomplete")
	}
	return file.CloseAtomicallyReplace()
}
