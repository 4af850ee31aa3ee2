// Package components puts the release on a machine.
package components

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/klauspost/compress/zstd"
	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/api"
)

// Store is a machine's copy of the release. Every file appears whole or not at all,
// so what exists is done, and a restart picks up where it stopped.
type Store struct {
	Log logrus.FieldLogger
	// Dir holds the stored files, which masters serve in their turn.
	Dir string
	// Folders says where each kind of component is unpacked.
	Folders map[api.Kind]string
	// Download streams a stored file.
	Download func(ctx context.Context, file string) (io.ReadCloser, error)
}

// Install fetches the components, for as long as it takes, and unpacks those that have a folder.
func (s Store) Install(ctx context.Context, components []api.Component) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for _, c := range components {
		group.Go(func() error {
			return loop.Until(ctx, s.Log, "Installing "+c.Name, func(ctx context.Context) error {
				if err := s.fetch(ctx, c); err != nil {
					return err
				}
				return s.unpack(c)
			})
		})
	}
	return group.Wait()
}

func (s Store) fetch(ctx context.Context, c api.Component) error {
	return create(filepath.Join(s.Dir, c.File), 0o644, func(w io.Writer) error {
		body, err := s.Download(ctx, c.File)
		if err != nil {
			return err
		}
		defer body.Close()
		return copyChecked(w, body, c)
	})
}

func copyChecked(w io.Writer, stored io.Reader, c api.Component) error {
	digest := sha256.New()
	if _, err := io.Copy(io.MultiWriter(w, digest), io.LimitReader(stored, c.Size+1)); err != nil {
		return err
	}
	if got := hex.EncodeToString(digest.Sum(nil)); got != c.SHA256 {
		return fmt.Errorf("%s has digest %s, but the release says %s", c.Name, got, c.SHA256)
	}
	return nil
}

func (s Store) unpack(c api.Component) error {
	folder, ok := s.Folders[c.Kind]
	if !ok {
		return nil
	}
	return create(filepath.Join(folder, c.Name), 0o755, func(w io.Writer) error {
		return s.read(c, func(r io.Reader) error {
			_, err := io.Copy(w, r)
			return err
		})
	})
}

// read passes the unpacked content of a stored component to use.
func (s Store) read(c api.Component, use func(io.Reader) error) error {
	file, err := os.Open(filepath.Join(s.Dir, c.File))
	if err != nil {
		return err
	}
	defer file.Close()
	decoder, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer decoder.Close()
	return use(decoder)
}

// create writes a file atomically, unless it exists.
func create(path string, mode os.FileMode, write func(io.Writer) error) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// In its own folder, the file gets that folder's SELinux label.
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithStaticPermissions(mode))
	if err != nil {
		return err
	}
	defer file.Cleanup()
	if err := write(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
