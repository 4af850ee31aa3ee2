package release

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/installer/installer/pkg/api"
)

// verifier checks a stored file as it is read. It holds back the last bytes of
// a bad one, so that a caller who stops at the known size fails too.
type verifier struct {
	file      io.ReadCloser
	component api.Component
	damaged   func(api.Component, error) error
	hash      hash.Hash
	read      int64
	err       error
}

func newVerifier(file io.ReadCloser, c api.Component, damaged func(api.Component, error) error) *verifier {
	return &verifier{file: file, component: c, damaged: damaged, hash: sha256.New()}
}

func (v *verifier) Read(p []byte) (int, error) {
	if v.err != nil {
		return 0, v.err
	}
	n, err := v.file.Read(p)
	v.hash.Write(p[:n])
	v.read += int64(n)

	ended := errors.Is(err, io.EOF) || errors.Is(err, zip.ErrChecksum)
	if err != nil && !ended {
		v.err = fmt.Errorf("reading release component %s: %w", v.component.Name, err)
		return 0, v.err
	}
	if !ended && v.read < v.component.Size {
		return n, nil
	}
	if got := hex.EncodeToString(v.hash.Sum(nil)); got != v.component.SHA256 {
		v.err = v.damaged(v.component, fmt.Errorf("digest mismatch: its SHA-256 is %s, not %s", got, v.component.SHA256))
		return 0, v.err
	}
	if ended {
		v.err = io.EOF
	}
	return n, v.err
}

func (v *verifier) Close() error {
	return v.file.Close()
}
