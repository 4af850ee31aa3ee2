package asset

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/installer/installer/internal/input"
)

const (
	// stagingFolder holds files until a rename makes them appear whole.
	stagingFolder = ".openshift_install_staging"

	privateFile   = 0o600
	privateFolder = 0o700
)

// Dir is a directory of assets. Its methods take names that are relative to it and use slashes.
type Dir struct {
	Path string
	// Owner, if set, is given all that is created.
	Owner *Owner
}

// Owner is a user and a group.
type Owner struct{ UID, GID int }

// Join returns the path of a name.
func (d Dir) Join(name string) string { return filepath.Join(d.Path, filepath.FromSlash(name)) }

// Has reports whether a name exists.
func (d Dir) Has(name string) bool {
	_, err := os.Stat(d.Join(name))
	return err == nil || ignoreMissing(err) != nil
}

// Lock keeps other processes from changing the directory until unlock is called or this process dies.
func (d Dir) Lock() (unlock func(), err error) {
	// Locking the directory itself leaves no file behind.
	lock := flock.New(d.Path, flock.SetFlag(os.O_RDONLY))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, fmt.Errorf("another installer is at work in %s; wait for it to end, or follow it with `status`", d.Path)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Give hands a file to the Owner.
func (d Dir) Give(name string) error {
	if d.Owner == nil {
		return nil
	}
	return os.Lchown(d.Join(name), d.Owner.UID, d.Owner.GID)
}

// MkdirAll makes a private folder, and those above it that are missing, the directory itself included.
func (d Dir) MkdirAll(name string) error {
	if d.Has(name) {
		return nil
	}
	if err := d.MkdirAll(path.Join(name, "..")); err != nil {
		return err
	}
	if err := os.Mkdir(d.Join(name), privateFolder); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return d.Give(name)
}

// WriteFile makes a private file appear whole. It is for a caller that holds an open Store.
func (d Dir) WriteFile(name string, data []byte) error {
	staged, _, err := d.stage(privateFile, writeBytes(data))
	if err != nil {
		return err
	}
	if err := d.Move(staged, name); err != nil {
		return err
	}
	return d.sync(path.Dir(name))
}

// Move renames a file, and makes the folder that it goes to.
func (d Dir) Move(from, to string) error {
	if err := d.MkdirAll(path.Dir(to)); err != nil {
		return err
	}
	err := os.Rename(d.Join(from), d.Join(to))
	if errors.Is(err, syscall.EXDEV) {
		return d.moveAcross(from, to)
	}
	return err
}

// moveAcross is Move between file systems. The copy has a fixed name, so the next try replaces one that a kill left.
func (d Dir) moveAcross(from, to string) error {
	source, err := os.Open(d.Join(from))
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	beside := path.Join(path.Dir(to), stagingFolder+"_file")
	file, err := os.OpenFile(d.Join(beside), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, privateFile)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	if err := errors.Join(err, file.Chmod(info.Mode()), d.Give(beside), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	if err := errors.Join(os.Rename(file.Name(), d.Join(to)), d.sync(path.Dir(to))); err != nil {
		return err
	}
	return os.Remove(source.Name())
}

// checkFolders finds, before a commit, what would keep a file from being moved into place.
func (d Dir) checkFolders(name string) error {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if _, err := os.Lstat(d.Join(folder)); err != nil {
			continue
		}
		if info, err := os.Stat(d.Join(folder)); err != nil || !info.IsDir() {
			return fmt.Errorf("%s must be a folder, but is a file or a broken link; move it away", folder)
		}
	}
	return nil
}

// stage writes a synced file into the staging folder, and returns its name and digest.
func (d Dir) stage(mode fs.FileMode, write func(io.Writer) error) (string, digest, error) {
	if err := d.MkdirAll(stagingFolder); err != nil {
		return "", absent, err
	}
	file, err := os.CreateTemp(d.Join(stagingFolder), "")
	if err != nil {
		return "", absent, err
	}
	name, sum := path.Join(stagingFolder, filepath.Base(file.Name())), sha256.New()
	if err = write(io.MultiWriter(file, sum)); err == nil {
		err = errors.Join(file.Chmod(mode), d.Give(name), file.Sync())
	}
	if err = errors.Join(err, file.Close()); err != nil {
		// Or each try on a full disk would use up the room that was made for it.
		return "", absent, errors.Join(err, os.Remove(file.Name()))
	}
	return name, digest(hex.EncodeToString(sum.Sum(nil))), nil
}

func writeBytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// sync makes the renames in a folder survive a power cut.
func (d Dir) sync(folder string) error {
	file, err := os.Open(d.Join(folder))
	if err != nil {
		return ignoreMissing(err)
	}
	return errors.Join(file.Sync(), file.Close())
}

// refused stands for the digest of what is not read: a pipe, a device, a folder, or a small file past its limit.
const refused digest = "refused"

func (d Dir) digest(name string) (digest, error) {
	file, err := input.Open(d.Join(name))
	if input.Refused(err) {
		return refused, nil
	} else if err != nil {
		return absent, ignoreMissing(err)
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return digest(hex.EncodeToString(sum.Sum(nil))), err
}

// List returns the files beneath the folders, of which any may be missing. It leaves out hidden ones.
func (d Dir) List(folders ...string) ([]string, error) {
	var names []string
	for _, folder := range folders {
		// With the slash, a link to the folder is followed.
		root := d.Join(folder) + string(filepath.Separator)
		err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return ignoreMissing(err)
			case name == root:
			case entry.Name()[0] == '.' && entry.IsDir():
				return fs.SkipDir
			case entry.Name()[0] != '.' && !entry.IsDir():
				names = append(names, path.Join(folder, filepath.ToSlash(strings.TrimPrefix(name, root))))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return names, nil
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}
