// Package backupfile writes and reads backups. One is a ZIP archive, which age may encrypt.
package backupfile

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"time"

	"filippo.io/age"

	"github.com/installer/installer/internal/etcdsnapshot"
	"github.com/installer/installer/pkg/api"
)

// format rises with any change that an earlier reader would get wrong. Every later installer reads every earlier format.
const format = 1

const (
	indexEntry    = "backup.json"
	snapshotEntry = "etcd.db"
	filesFolder   = "directory/"
)

// Index says what a backup holds. A field never changes its meaning.
type Index struct {
	Format    int       `json:"format"`
	Created   time.Time `json:"created"`
	ClusterID string    `json:"clusterID"`
	InfraID   string    `json:"infraID"`
	// Release is the one that the cluster had.
	Release api.Release `json:"release"`
	// Rotation numbers the last one of its credentials, if it has had any.
	Rotation int64 `json:"rotation,omitempty"`
	// Snapshot is the SHA-256 in which the snapshot ends.
	Snapshot string `json:"snapshot"`
	Files    []File `json:"files"`
}

// File is one of the install directory.
type File struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Write streams a backup, and fails if the snapshot is not whole. It fills in the index's format and digests.
func Write(w io.Writer, recipients []age.Recipient, index Index, files []api.File, snapshot io.Reader) error {
	if len(recipients) == 0 {
		return writeArchive(w, index, files, snapshot)
	}
	encrypted, err := age.Encrypt(w, recipients...)
	if err != nil {
		return err
	}
	if err := writeArchive(encrypted, index, files, snapshot); err != nil {
		return err
	}
	return encrypted.Close()
}

func writeArchive(w io.Writer, index Index, files []api.File, snapshot io.Reader) error {
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	create := func(name string) (io.Writer, error) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: index.Created}
		header.SetMode(0o600)
		return archive.CreateHeader(header)
	}
	add := func(name string, data []byte) error {
		entry, err := create(name)
		if err == nil {
			_, err = io.Copy(entry, bytes.NewReader(data))
		}
		return err
	}

	entry, err := create(snapshotEntry)
	if err != nil {
		return err
	}
	sum, err := etcdsnapshot.Verify(io.TeeReader(snapshot, entry))
	if err != nil {
		return err
	}
	index.Format, index.Snapshot, index.Files = format, hex.EncodeToString(sum), nil
	for _, file := range files {
		index.Files = append(index.Files, File{file.Path, digest(file.Data)})
		if err := add(filesFolder+file.Path, file.Data); err != nil {
			return err
		}
	}
	text, err := json.MarshalIndent(index, "", "  ")
	if err != nil {
		return err
	}
	if err := add(indexEntry, text); err != nil {
		return err
	}
	return archive.Close()
}
