package assemble

import (
	"fmt"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

func digestFile(path string) (sha256 string, size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", 0, err
	}
	defer func() { _ = file.Close() }()
	digest, size, err := v1.SHA256(file)
	return digest.Hex, size, err
}

// checkPinned holds a fetched program to the lock file.
func checkPinned(path, pinned string) error {
	got, _, err := digestFile(path)
	if err != nil {
		return err
	}
	if got != pinned {
		return fmt.Errorf("digest mismatch: its SHA-256 is %s, not the pinned %s", got, pinned)
	}
	return nil
}
