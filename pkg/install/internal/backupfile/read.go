package backupfile

import (
	"archive/zip"
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"filippo.io/age"

	"github.com/installer/installer/internal/etcdsnapshot"
	"github.com/installer/installer/pkg/api"
)

// mostBytes limits the index and the directory's files together, which are held in memory.
const mostBytes = 1 << 30

// ErrNoBackup means that a file does not begin as a backup does.
var ErrNoBackup = errors.New("it is no file of `create backup`")

// Backup is one that was found to be whole.
type Backup struct {
	Index        Index
	Files        []api.File
	SnapshotSize int64
	archive      *zip.Reader
}

// Read checks every byte of a backup. The file must stay open for Snapshot.
func Read(file *os.File, identities []age.Identity) (*Backup, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	content, size := io.ReaderAt(file), info.Size()
	switch start, _ := io.ReadAll(io.NewSectionReader(file, 0, 32)); {
	case bytes.HasPrefix(start, []byte("PK")):
	case !bytes.HasPrefix(start, []byte("age-encryption.org/")):
		return nil, ErrNoBackup
	case len(identities) == 0:
		return nil, errors.New("it is encrypted; give the private key of one of its recipients with --identity")
	default:
		content, size, err = age.DecryptReaderAt(file, size, identities...)
		if _, foreign := errors.AsType[*age.NoIdentityMatchError](err); foreign {
			return nil, errors.New("it is encrypted to other keys than those of --identity")
		} else if err != nil {
			return nil, damaged(err)
		}
	}
	b := &Backup{}
	if b.archive, err = zip.NewReader(content, size); err != nil {
		return nil, damaged(err)
	}
	room := int64(mostBytes)
	text, err := b.readEntry(indexEntry, &room)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoBackup
	} else if err != nil {
		return nil, damaged(err)
	}
	if err = json.Unmarshal(text, &b.Index); b.Index.Format > format {
		return nil, fmt.Errorf("it has format %d and this installer reads format %d; use the newer installer that wrote it", b.Index.Format, format)
	}
	if err == nil {
		err = errors.Join(b.readFiles(&room), b.checkSnapshot())
	}
	if err != nil {
		return nil, damaged(err)
	}
	return b, nil
}

func damaged(cause error) error { return fmt.Errorf("it is cut short or altered: %w", cause) }

// Snapshot streams etcd's data.
func (b *Backup) Snapshot() (io.ReadCloser, error) { return b.archive.Open(snapshotEntry) }

func (b *Backup) checkSnapshot() error {
	snapshot, err := b.archive.Open(snapshotEntry)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	info, err := snapshot.Stat()
	if err != nil {
		return err
	}
	b.SnapshotSize = info.Size()
	sum, err := etcdsnapshot.Verify(snapshot)
	if err == nil && hex.EncodeToString(sum) != b.Index.Snapshot {
		return errors.New("the snapshot of etcd is another than the index names")
	}
	return err
}

func (b *Backup) readFiles(room *int64) error {
	for _, file := range b.Index.Files {
		// Open refuses a path that leaves the directory.
		data, err := b.readEntry(filesFolder+file.Path, room)
		if err != nil {
			return err
		} else if digest(data) != file.SHA256 {
			return fmt.Errorf("%q does not match its digest", file.Path)
		}
		b.Files = append(b.Files, api.File{Path: file.Path, Data: data})
	}
	return nil
}

func (b *Backup) readEntry(name string, room *int64) ([]byte, error) {
	entry, err := b.archive.Open(name)
	if err != nil {
		return nil, err
	}
	defer entry.Close()
	info, err := entry.Stat()
	if err != nil {
		return nil, err
	}
	if *room -= info.Size(); *room < 0 || info.Size() < 0 {
		return nil, errors.New("its files are over the limit of 1 GiB")
	}
	return io.ReadAll(entry)
}
