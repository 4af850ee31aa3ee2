package main

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/release"
)

// window is the most that the release format allows. A longer one gains about 1%.
const window = 8 << 20

// smallRelease holds a release's files in memory, in the order of its components.
type smallRelease struct {
	manifest api.Release
	files    [][]byte
}

func (s smallRelease) Manifest() api.Release { return s.manifest }

func (s smallRelease) Open(name string) (io.ReadCloser, error) {
	i := slices.IndexFunc(s.manifest.Components, func(c api.Component) bool { return c.Name == name })
	return io.NopCloser(bytes.NewReader(s.files[i])), nil
}

// packSmall is pack with zstd's best level, which is ten times slower to write and no slower to read.
// Machines need the agent uncompressed, so the archive compresses it.
func packSmall(ctx context.Context, output, installer string, r *release.Release) error {
	small := smallRelease{r.Manifest(), make([][]byte, len(r.Manifest().Components))}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range r.Manifest().Components {
		group.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			file, err := recompress(r, c.Name)
			c.Size, c.SHA256 = int64(len(file)), fmt.Sprintf("%x", sha256.Sum256(file))
			small.manifest.Components[i], small.files[i] = c, file
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return pack(output, installer, small, zip.Deflate)
}

func recompress(r *release.Release, name string) ([]byte, error) {
	stored, err := r.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = stored.Close() }()
	// Reading to the end checks the digest.
	file, err := io.ReadAll(stored)
	if err != nil || name == api.AgentComponent {
		return file, err
	}
	content, err := zstd.NewReader(bytes.NewReader(file), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer content.Close()
	var smaller bytes.Buffer
	compressor, err := zstd.NewWriter(&smaller, zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithWindowSize(window), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(compressor, content)
	err = errors.Join(err, compressor.Close())
	return smaller.Bytes(), err
}
