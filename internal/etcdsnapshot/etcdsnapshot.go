// Package etcdsnapshot checks and saves snapshots of etcd. One is a database, followed by its SHA-256.
package etcdsnapshot

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// ErrDamaged means that a snapshot does not end in its own digest.
var ErrDamaged = errors.New("the snapshot of etcd is cut short or altered")

// Verify reads a snapshot to its end, and returns its digest.
func Verify(snapshot io.Reader) ([]byte, error) {
	sum, buffered := sha256.New(), bufio.NewReaderSize(snapshot, 1<<20)
	for empty := true; ; empty = false {
		next, err := buffered.Peek(buffered.Size())
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		// The last bytes so far may be the digest.
		data := next[:max(len(next)-sha256.Size, 0)]
		sum.Write(data)
		if err != nil {
			if digest := sum.Sum(nil); bytes.Equal(next[len(data):], digest) && (!empty || len(data) > 0) {
				return digest, nil
			}
			return nil, ErrDamaged
		}
		_, _ = buffered.Discard(len(data)) // they are in the buffer
	}
}

// Save writes a snapshot to a private file, which appears only if the snapshot is whole.
func Save(name string, snapshot io.Reader) error {
	file, err := renameio.NewPendingFile(name, renameio.WithTempDir(filepath.Dir(name)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer file.Cleanup()
	if _, err := Verify(io.TeeReader(snapshot, file)); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// Finder notes whether a text occurs in what is written to it. etcd stores all but Secrets as plain text.
type Finder struct {
	Text  string
	Found bool
	tail  []byte
}

func (f *Finder) Write(data []byte) (int, error) {
	if !f.Found {
		f.tail = append(f.tail, data...)
		f.Found = bytes.Contains(f.tail, []byte(f.Text))
		f.tail = append(f.tail[:0], f.tail[max(0, len(f.tail)-len(f.Text)):]...)
	}
	return len(data), nil
}
