// Package verified checks a stream against its digest as it is read.
package verified

import (
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"strings"
)

// Reader passes content on. If that does not have the hexadecimal digest want, it ends with the error of mismatch in place of io.EOF.
func Reader(content io.Reader, sum hash.Hash, want string, mismatch func(got string) error) io.Reader {
	return reader{content, sum, want, mismatch}
}

type reader struct {
	content  io.Reader
	sum      hash.Hash
	want     string
	mismatch func(got string) error
}

func (r reader) Read(p []byte) (int, error) {
	n, err := r.content.Read(p)
	r.sum.Write(p[:n])
	if errors.Is(err, io.EOF) {
		if got := hex.EncodeToString(r.sum.Sum(nil)); !strings.EqualFold(got, r.want) {
			return n, r.mismatch(got)
		}
	}
	return n, err
}
