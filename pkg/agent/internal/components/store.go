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
	"strings"

	"github.com/google/renameio/v2"
	"github.com/klauspost/compress/zstd"
	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/api"
)

// Download streams a component's stored file.
type Download func(context.Context, api.Component) (io.ReadCloser, error)

// Store is a machine's copy of the release. Every file appears complete or not at all,
// so a restart picks up where it stopped.
type Store struct {
	Log logrus.FieldLogger
	// Dir holds the stored files, which masters serve in their turn.
	Dir string
	// Folders says where each kind of component is unpacked.
	Folders  map[api.Kind]string
	Download Download
}

// Install fetches the components, for as long as it takes, and unpacks those that have a folder.
func (s Store) Install(ctx context.Context, components []api.Component) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for _, c := range components {
		group.Go(func() error {
			return loop.Until(ctx, s.Log, "Installing "+c.Name, func(ctx context.Context) error {
				if err := s.Fetch(ctx, c); err != nil {
					return err
				}
				return s.unpack(c)
			})
		})
	}
	return group.Wait()
}

// Fetch downloads a component, unless the store has it.
func (s Store) Fetch(ctx context.Context, c api.Component) error {
	if _, ok := s.Find(c); ok {
		return nil
	}
	body, err := s.Download(ctx, c)
	if err != nil {
		return err
	}
	defer body.Close()
	return s.Put(c, body)
}

// Put stores a component if the content has its digest.
func (s Store) Put(c api.Component, stored io.Reader) error {
	return create(s.byDigest(c), 0o644, func(w io.Writer) error {
		digest := sha256.New()
		if _, err := io.Copy(io.MultiWriter(w, digest), io.LimitReader(stored, c.Size+1)); err != nil {
			return err
		}
		if got := hex.EncodeToString(digest.Sum(nil)); got != c.SHA256 {
			return fmt.Errorf("%s has digest %s, but the release says %s", c.Name, got, c.SHA256)
		}
		return nil
	})
}

// Unpacked returns where a program goes, and the file that holds the digest which it was unpacked from.
func (s Store) Unpacked(c api.Component) (program, marker string, ok bool) {
	folder, ok := s.Folders[c.Kind]
	return filepath.Join(folder, c.Name), filepath.Join(s.Dir, "unpacked", c.Name), ok
}

func (s Store) unpack(c api.Component) error {
	program, marker, ok := s.Unpacked(c)
	if !ok {
		return nil
	}
	if _, err := os.Stat(program); err == nil {
		digest, err := os.ReadFile(marker)
		// A program with no marker came with the machine, and was unpacked from the stored file of its name.
		if strings.TrimSpace(string(digest)) == c.SHA256 || err != nil && s.hasByName(c) {
			return nil
		}
	}
	err := create(program, 0o755, func(w io.Writer) error {
		content, err := s.Open(c)
		if err != nil {
			return err
		}
		defer content.Close()
		_, err = io.Copy(w, content)
		return err
	})
	if err != nil {
		return err
	}
	return create(marker, 0o644, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, c.SHA256)
		return err
	})
}

// Open gives the unpacked content of a stored component.
func (s Store) Open(c api.Component) (io.ReadCloser, error) {
	name, _ := s.Find(c) // opening says that it is missing
	file, err := os.Open(name)
	if err != nil || !strings.HasSuffix(c.File, ".zst") {
		return file, err
	}
	decoder, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return decompressed{decoder, file}, nil
}

type decompressed struct {
	*zstd.Decoder
	file *os.File
}

func (d decompressed) Close() error {
	d.Decoder.Close()
	return d.file.Close()
}

// create writes a file atomically.
func create(path string, mode os.FileMode, write func(io.Writer) error) error {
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
