package assemble

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/google/renameio/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/pkg/api"
)

// window bounds the memory that a machine needs to unpack a component.
const window = 8 << 20

// store compresses the job's program, or an image of it, into its entry.
func (j job) store(ctx context.Context, scratch string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if j.Strip {
		if err := strip(j.programPath(scratch)); err != nil {
			return err
		}
	}
	if j.Kind == api.KindTool {
		return j.storeTool(scratch)
	}
	program, err := os.Open(j.programPath(scratch))
	if err != nil {
		return err
	}
	defer func() { _ = program.Close() }()
	stored, err := renameio.NewPendingFile(j.file, renameio.WithTempDir(scratch), renameio.WithPermissions(0o644))
	if err != nil {
		return err
	}
	defer func() { _ = stored.Cleanup() }()
	// The tools are packed only for a distribution, where size counts for more than time.
	level := zstd.SpeedDefault
	if j.Addon == lock.ToolsAddon {
		level = zstd.SpeedBetterCompression
	}
	compressor, err := zstd.NewWriter(stored, zstd.WithEncoderLevel(level), zstd.WithWindowSize(window), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}

	if j.Kind == api.KindImage {
		err = writeImage(compressor, j.Pin, program, j.pageFiles(scratch))
	} else {
		_, err = io.Copy(compressor, program)
	}
	if err := errors.Join(err, compressor.Close()); err != nil {
		return err
	}
	if err := stored.CloseAtomicallyReplace(); err != nil {
		return err
	}
	_, err = j.seal(j.Component())
	return err
}
