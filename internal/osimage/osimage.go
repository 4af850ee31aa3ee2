// Package osimage reads an operating system's disk image from a file or a URL, as a stream or into the cache.
package osimage

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/installer/installer/internal/verified"
)

// IsSource reports whether a clusterOSImage is a file or a URL, and not a name in Glance.
func IsSource(value string) bool {
	for _, prefix := range []string{"http://", "https://", "file://", "/", "./", "../"} {
		if strings.HasPrefix(value, prefix) {
			return true
		}
	}
	return false
}

// Image is an uncompressed disk image.
type Image struct {
	io.Reader
	io.Closer
	// Format is qcow2 or raw.
	Format string
}

// Open starts to read a source. A relative path starts at dir. If a URL has the parameter
// sha256, the read that ends an image with another digest fails. No error shows a URL, which may be signed.
func Open(ctx context.Context, source, dir string) (*Image, error) {
	from, err := locate(source, dir)
	if err != nil {
		return nil, err
	}
	body, _, err := from.open(ctx)
	if err != nil {
		return nil, err
	}
	content, err := decompress(bufio.NewReader(body))
	if err != nil {
		return nil, errors.Join(err, body.Close())
	}
	return &Image{Reader: from.verified(content), Closer: body, Format: formatOf(content)}, nil
}

func formatOf(content *bufio.Reader) string {
	if startsWith(content, "QFI\xfb") {
		return "qcow2"
	}
	return "raw"
}

// origin is a source taken apart. It has a path or an address.
type origin struct {
	path    string
	address *url.URL
	digest  string
}

func locate(source, dir string) (origin, error) {
	if !strings.Contains(source, "://") {
		if !filepath.IsAbs(source) {
			source = filepath.Join(dir, source)
		}
		return origin{path: source}, nil
	}
	address, err := url.Parse(source)
	if err != nil {
		return origin{}, errors.Unwrap(err)
	}
	digest := strings.ToLower(address.Query().Get("sha256"))
	if address.Scheme == "file" {
		return origin{path: address.Path, digest: digest}, nil
	}
	return origin{address: address, digest: digest}, nil
}

// open also returns the size, or -1.
func (o origin) open(ctx context.Context) (io.ReadCloser, int64, error) {
	if o.address == nil {
		file, err := os.Open(o.path)
		if err != nil {
			return nil, 0, err
		}
		info, err := file.Stat()
		if err != nil {
			return nil, 0, errors.Join(err, file.Close())
		}
		return file, info.Size(), nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, o.address.String(), nil)
	if err != nil {
		return nil, 0, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, 0, fmt.Errorf("fetching it from %s: %w", o.address.Host, errors.Unwrap(err))
	}
	if response.StatusCode != http.StatusOK {
		return nil, 0, errors.Join(fmt.Errorf("%s answered %s", o.address.Host, response.Status), response.Body.Close())
	}
	return response.Body, response.ContentLength, nil
}

func (o origin) verified(content io.Reader) io.Reader {
	if o.digest == "" {
		return content
	}
	return verified.Reader(content, sha256.New(), o.digest, func(got string) error {
		return fmt.Errorf("the image has the SHA-256 digest %s, but its URL says %s", got, o.digest)
	})
}

func decompress(r *bufio.Reader) (*bufio.Reader, error) {
	if _, err := r.Peek(1); errors.Is(err, io.EOF) {
		return nil, errors.New("the image is empty")
	} else if err != nil {
		return nil, err
	}
	switch {
	case startsWith(r, "\x1f\x8b"):
		content, err := gzip.NewReader(r)
		return bufio.NewReader(content), err
	case startsWith(r, "BZh"):
		return bufio.NewReader(bzip2.NewReader(r)), nil
	case startsWith(r, "\xfd7zXZ"):
		content, err := xz.NewReader(r)
		return bufio.NewReader(content), err
	case startsWith(r, "\x28\xb5\x2f\xfd"):
		content, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
		return bufio.NewReader(content), err
	}
	return r, nil
}

func startsWith(r *bufio.Reader, magic string) bool {
	start, _ := r.Peek(len(magic)) // a failure comes again with the next read
	return bytes.Equal(start, []byte(magic))
}
