package converge

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/google/renameio/v2"
)

type kind string

const (
	absent   kind = ""
	file     kind = "file"
	folder   kind = "folder"
	symlink  kind = "symlink"
	hardLink kind = "hardLink"
)

// tempName is fixed, so that going back can remove what a power cut left.
const tempName = ".cluster-agent.tmp"

// item is what is, was or will be at a path.
type item struct {
	Path   string `json:"path"`
	Kind   kind   `json:"kind,omitempty"`
	Mode   uint32 `json:"mode,omitempty"`
	UID    int    `json:"uid,omitempty"`
	GID    int    `json:"gid,omitempty"`
	Target string `json:"target,omitempty"`
	// Digest is the SHA-256 of a file's content. It is empty where that is not known yet.
	Digest string `json:"digest,omitempty"`
	// open gives a file's content. Without it the content is in savedDir.
	open opener
}

type opener func() (io.ReadCloser, error)

func fromBytes(data []byte) opener {
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
}

func fromFile(name string) opener { return func() (io.ReadCloser, error) { return os.Open(name) } }

func (o opener) copyTo(w io.Writer) error {
	content, err := o()
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(w, content)
	return err
}

func (o opener) bytes() ([]byte, error) {
	var content bytes.Buffer
	err := o.copyTo(&content)
	return content.Bytes(), err
}

func (o opener) digest() (string, error) {
	sum := sha256.New()
	if err := o.copyTo(sum); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

func (i item) with(data []byte) item {
	sum := sha256.Sum256(data)
	i.Kind, i.open, i.Digest = file, fromBytes(data), hex.EncodeToString(sum[:])
	return i
}

func (i item) equal(o item) bool {
	return i.Kind == o.Kind && i.Mode == o.Mode && i.UID == o.UID && i.GID == o.GID && i.Target == o.Target && i.Digest == o.Digest
}

func newItem(path string, k kind, mode uint32) item {
	return item{Path: path, Kind: k, Mode: mode, UID: os.Getuid(), GID: os.Getgid()}
}

func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// inspect describes what is at a path now.
func (n Node) inspect(path string) (item, error) {
	info, err := os.Lstat(n.path(path))
	if missing(err) {
		return item{Path: path}, nil
	} else if err != nil {
		return item{}, err
	}
	stat := info.Sys().(*syscall.Stat_t)
	i := item{Path: path, Mode: stat.Mode & 0o7777, UID: int(stat.Uid), GID: int(stat.Gid)}
	switch info.Mode().Type() {
	case 0:
		i.Kind, i.open = file, fromFile(n.path(path))
		i.Digest, err = i.open.digest()
	case fs.ModeDir:
		i.Kind = folder
	case fs.ModeSymlink:
		i.Kind, i.Mode = symlink, 0
		i.Target, err = os.Readlink(n.path(path))
	default:
		err = fmt.Errorf("%s is no file, folder or link", path)
	}
	return i, err
}

func (n Node) content(i item) opener {
	switch {
	case i.Kind != file:
		return fromBytes(nil)
	case i.open == nil:
		return fromFile(n.path(filepath.Join(savedDir, i.Digest)))
	}
	return i.open
}

// save keeps a file's content, so that the item can be written again from the record.
func (n Node) save(i item) error {
	name := filepath.Join(savedDir, i.Digest)
	if _, err := os.Stat(n.path(name)); i.Kind != file || err == nil {
		return nil
	}
	content, err := n.content(i)()
	if err != nil {
		return err
	}
	defer content.Close()
	return n.writeStateFrom(name, content)
}

// protect records how to restore the paths. It comes before any change to them.
func (n Node) protect(paths []string) error {
	var items []item
	for _, path := range paths {
		i, err := n.inspect(path)
		if err == nil {
			err = n.save(i)
		}
		if err != nil {
			return err
		}
		items = append(items, i)
	}
	return n.update(func(r *record) error {
		if r.Undo == nil {
			r.Undo = &undo{}
		}
		r.Undo.Items = append(r.Undo.Items, items...)
		return nil
	})
}

// restore puts back what protect recorded. It can be repeated.
func (n Node) restore(items []item) error {
	var errs []error
	for _, i := range slices.Backward(items) {
		_ = os.Remove(filepath.Join(filepath.Dir(n.path(i.Path)), tempName)) // there seldom is one
		if now, err := n.inspect(i.Path); err != nil || !now.equal(i) {
			errs = append(errs, n.write(i))
		}
	}
	return errors.Join(errs...)
}

// write makes a path what the item says, in one rename where it can. A folder that has others' files is kept.
func (n Node) write(i item) error {
	name := n.path(i.Path)
	var err error
	switch i.Kind {
	case absent:
		if err = os.Remove(name); missing(err) || errors.Is(err, syscall.ENOTEMPTY) || errors.Is(err, syscall.EBUSY) {
			return nil
		}
	case folder:
		if info, statErr := os.Lstat(name); statErr != nil || !info.IsDir() {
			_ = os.Remove(name) // Mkdir fails if something stays
			err = os.Mkdir(name, 0o700)
		}
		err = errors.Join(err, os.Lchown(name, i.UID, i.GID), syscall.Chmod(name, i.Mode))
	default:
		err = n.replace(name, i)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", i.Path, err)
	}
	return n.syncFolder(filepath.Dir(name))
}

func (n Node) replace(name string, i item) error {
	// In its own folder, the file gets that folder's SELinux label.
	temp := filepath.Join(filepath.Dir(name), tempName)
	_ = os.Remove(temp) // creating it fails if it stays
	defer os.Remove(temp)
	var err error
	switch i.Kind {
	case symlink:
		err = errors.Join(os.Symlink(i.Target, temp), os.Lchown(temp, i.UID, i.GID))
	case hardLink:
		err = os.Link(n.path(i.Target), temp)
	default:
		err = n.create(temp, i)
	}
	if err != nil {
		return err
	}
	n.step()
	_ = syscall.Rmdir(name) // only an empty folder gives way
	return os.Rename(temp, name)
}

func (n Node) create(name string, i item) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(n.content(i).copyTo(f), f.Chown(i.UID, i.GID), syscall.Fchmod(int(f.Fd()), i.Mode), f.Sync(), f.Close())
}

func (n Node) writeStateFrom(name string, content io.Reader) error {
	dir := filepath.Dir(n.path(name))
	if _, err := os.Stat(dir); err != nil {
		if err := errors.Join(os.MkdirAll(dir, 0o700), n.syncFolder(filepath.Dir(dir))); err != nil {
			return err
		}
	}
	pending, err := renameio.NewPendingFile(n.path(name), renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer pending.Cleanup()
	if _, err := io.Copy(pending, content); err != nil {
		return err
	}
	if err := pending.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return n.syncFolder(dir)
}

func (n Node) syncFolder(name string) error {
	dir, err := os.Open(name)
	if err != nil {
		return err
	}
	defer n.step()
	return errors.Join(dir.Sync(), dir.Close())
}

func (n Node) step() {
	if n.afterStep != nil {
		n.afterStep()
	}
}
