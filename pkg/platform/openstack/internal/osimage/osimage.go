// Package osimage reads an operating system's disk image from a file or a URL, as a stream.
package osimage

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// Default is Flatcar's stable channel.
const Default = "https://stable.release.flatcar-linux.net/amd64-usr/current/flatcar_production_openstack_image.img"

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
	// Format is Glance's word: qcow2 or raw.
	Format string
}

// Open starts to read a source. A relative path starts at dir. If a URL has the parameter
// sha256, the read that ends an image with another digest fails. No error shows a URL, which may be signed.
func Open(ctx context.Context, source, dir string) (*Image, error) {
	body, digest, err := open(ctx, source, dir)
	if err != nil {
		return nil, err
	}
	content, err := decompress(bufio.NewReader(body))
	if err != nil {
		return nil, errors.Join(err, body.Close())
	}
	image := &Image{Reader: content, Closer: body, Format: "raw"}
	if startsWith(content, "QFI\xfb") {
		image.Format = "qcow2"
	}
	if digest != "" {
		image.Reader = &verifier{content, sha256.New(), strings.ToLower(digest)}
	}
	return image, nil
}

func open(ctx context.Context, source, dir string) (body io.ReadCloser, digest string, err error) {
	if !strings.Contains(source, "://") {
		if !filepath.IsAbs(source) {
			source = filepath.Join(dir, source)
		}
		body, err = os.Open(source)
		return body, "", err
	}
	address, err := url.Parse(source)
	if err != nil {
		return nil, "", errors.Unwrap(err)
	}
	digest = address.Query().Get("sha256")
	if address.Scheme == "file" {
		body, err = os.Open(address.Path)
		return body, digest, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil {
		return nil, "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, "", fmt.Errorf("fetching it from %s: %w", address.Host, errors.Unwrap(err))
	}
	if response.StatusCode != http.StatusOK {
		return nil, "", errors.Join(fmt.Errorf("%s answered %s", address.Host, response.Status), response.Body.Close())
	}
	return response.Body, digest, nil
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
		return nil, errors.New("the image is compressed with xz; unpack it with unxz, and give the file")
	}
	return r, nil
}

func startsWith(r *bufio.Reader, magic string) bool {
	start, _ := r.Peek(len(magic)) // a failure comes again with the next read
	return bytes.Equal(start, []byte(magic))
}

type verifier struct {
	content io.Reader
	digest  hash.Hash
	want    string
}

func (v *verifier) Read(p []byte) (int, error) {
	n, err := v.content.Read(p)
	v.digest.Write(p[:n])
	if errors.Is(err, io.EOF) {
		if got := hex.EncodeToString(v.digest.Sum(nil)); got != v.want {
			return n, fmt.Errorf("the uncompressed image has the SHA-256 digest %s, but its URL says %s", got, v.want)
		}
	}
	return n, err
}
