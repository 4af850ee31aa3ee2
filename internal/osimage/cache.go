package osimage

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/schollz/progressbar/v3"
	"github.com/sirupsen/logrus"
	"golang.org/x/term"

	"github.com/installer/installer/internal/inventory"
	"github.com/installer/installer/pkg/release"
)

// Fetch returns the path of a source's uncompressed image in the cache, and reads the source only if it is not there.
func Fetch(ctx context.Context, log logrus.FieldLogger, source, dir string) (string, error) {
	return fetch(ctx, log, source, dir, true)
}

// FetchVerbatim is Fetch for a file that must stay compressed. Its sha256 is that of the file as it is.
func FetchVerbatim(ctx context.Context, log logrus.FieldLogger, source, dir string) (string, error) {
	return fetch(ctx, log, source, dir, false)
}

// Check finds out whether Fetch could begin.
func Check(ctx context.Context, source, dir string) error {
	from, err := locate(source, dir)
	if err != nil {
		return err
	}
	cached, err := from.cachePath(true)
	if err != nil {
		return err
	}
	if inventory.Matches(cached) {
		return nil
	}
	image, err := Open(ctx, source, dir)
	if err != nil {
		return err
	}
	return image.Close()
}

func fetch(ctx context.Context, log logrus.FieldLogger, source, dir string, unpack bool) (string, error) {
	from, err := locate(source, dir)
	if err != nil {
		return "", err
	}
	cached, err := from.cachePath(unpack)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(cached), 0o700); err != nil {
		return "", err
	}
	lock := flock.New(cached + ".lock")
	if _, err := lock.TryLockContext(ctx, time.Second); err != nil {
		return "", err
	}
	defer lock.Close()
	if inventory.Matches(cached) {
		return cached, nil
	}

	log.Infof("Fetching %s into the cache; this happens once", from.name())
	// The name is fixed, so that the next run overwrites what a killed one left.
	partial, err := os.Create(cached + ".partial")
	if err != nil {
		return "", err
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(from.copy(ctx, partial, unpack), partial.Sync(), partial.Close()); err != nil {
		return "", fmt.Errorf("%s: %w", from.name(), err)
	}
	if err := os.Rename(partial.Name(), cached); err != nil {
		return "", err
	}
	return cached, inventory.Record(cached)
}

func (o origin) name() string {
	if o.address == nil {
		return filepath.Base(o.path)
	}
	return path.Base(o.address.Path)
}

// cachePath goes by the digest if there is one, since a signed URL changes. A file that is replaced gets a new path.
func (o origin) cachePath(unpack bool) (string, error) {
	var key string
	switch {
	case o.digest != "":
		key = o.digest
	case o.address != nil:
		key = o.address.String()
	default:
		info, err := os.Stat(o.path)
		if err != nil {
			return "", err
		}
		key = fmt.Sprintln(o.path, info.Size(), info.ModTime().UnixNano())
	}
	cache, err := release.CacheDir()
	return filepath.Join(cache, "os-images", fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendln(nil, key, unpack)))), err
}

func (o origin) copy(ctx context.Context, w io.Writer, unpack bool) error {
	body, size, err := o.open(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	// Reading a file does not look at ctx.
	defer context.AfterFunc(ctx, func() { _ = body.Close() })()

	var stored io.Reader = body
	if term.IsTerminal(int(os.Stderr.Fd())) {
		bar := progressbar.DefaultBytes(size)
		defer func() { _ = bar.Exit() }()
		stored = io.TeeReader(body, bar)
	}
	content := bufio.NewReaderSize(stored, 1<<20)
	if unpack {
		if content, err = decompress(content); err != nil {
			return err
		}
	}
	_, err = io.Copy(w, o.verified(content))
	return err
}
