package inventory

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// RecordContent is Record for one file whose bytes are checked too.
func RecordContent(path string) error {
	sum, err := checksum(path)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path+recordName, []byte(sum), 0o644, renameio.WithTempDir(filepath.Dir(path)))
}

// ContentMatches tells whether the file is as RecordContent found it.
func ContentMatches(path string) bool {
	sum, err := checksum(path)
	recorded, readErr := os.ReadFile(path + recordName)
	return err == nil && readErr == nil && string(recorded) == sum
}

// checksum is a CRC, which finds damage several times faster than SHA-256.
func checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	size, err := io.Copy(sum, file)
	return fmt.Sprintf("%d %08x", size, sum.Sum32()), err
}
