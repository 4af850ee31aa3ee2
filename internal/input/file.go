// Package input reads the files that people put in an install directory, within limits that keep a bad one from
// hanging the installer or exhausting its memory.
package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFile is the limit on the size of a file whose kind has no lower one.
const MaxFile = 16 << 20

var (
	// ErrNotFile is returned for a folder, a pipe, a socket or a device.
	ErrNotFile = errors.New("it is not a regular file")
	// ErrTooLarge is returned for a file past its limit.
	ErrTooLarge = errors.New("the file is over the limit")
)

// Refused reports whether an error is about what a file is, so that trying again will not help.
func Refused(err error) bool { return errors.Is(err, ErrNotFile) || errors.Is(err, ErrTooLarge) }

// Open opens a regular file, or a link to one. It looks first, since opening a pipe waits for a writer.
func Open(path string) (*os.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	// A link to the null device is a common way to switch a file off.
	if null, _ := os.Stat(os.DevNull); !info.Mode().IsRegular() && !os.SameFile(info, null) {
		return nil, fmt.Errorf("%w, but %s; put a file in its place, or remove it", ErrNotFile, describe(info.Mode()))
	}
	return os.Open(path)
}

func describe(mode fs.FileMode) string {
	switch {
	case mode.IsDir():
		return "a folder"
	case mode&fs.ModeNamedPipe != 0:
		return "a named pipe"
	case mode&fs.ModeSocket != 0:
		return "a socket"
	}
	return "a device"
}

// ReadFile returns a regular file of at most limit bytes. The caller names the file in a refusal.
func ReadFile(path string, limit int) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	data := bytes.NewBuffer(make([]byte, 0, min(info.Size(), int64(limit))+2*bytes.MinRead))
	if _, err = data.ReadFrom(io.LimitReader(file, int64(limit)+1)); data.Len() > limit {
		return nil, TooLarge(limit)
	}
	return data.Bytes(), err
}

// TooLarge is the refusal of what has more than limit bytes.
func TooLarge(limit int) error { return fmt.Errorf("%w of %d MiB", ErrTooLarge, limit>>20) }

// Text returns a file's text as UTF-8 without a byte-order mark.
func Text(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}
