// Package gather collects what machines and the API can tell into one archive, without secrets.
package gather

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// largestFile bounds memory, of which a few files are held at a time.
const largestFile = 16 << 20

// Bundle is a compressed tar archive. It is safe for concurrent use.
type Bundle struct {
	folder  string
	secrets *strings.Replacer

	mu      sync.Mutex
	zipped  *gzip.Writer
	archive *tar.Writer
	err     error
	failed  []string
	missed  []string
}

// NewBundle writes to w, beneath a folder. It masks the secrets, and whatever looks like one.
func NewBundle(w io.Writer, folder string, secrets []string) *Bundle {
	var pairs []string
	// The longest first, since one may hold another.
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return len(b) - len(a) }) {
		if secret != "" {
			pairs = append(pairs, secret, mask)
		}
	}
	zipped := gzip.NewWriter(w)
	return &Bundle{folder: folder, secrets: strings.NewReplacer(pairs...), zipped: zipped, archive: tar.NewWriter(zipped)}
}

const mask = "REDACTED"

// shapes match a secret after their first group: keys, a line of one, Ignition's inline files, tokens, passwords in URLs and signed URLs.
var shapes = sync.OnceValue(func() (all []*regexp.Regexp) {
	for _, shape := range []string{
		`(-----BEGIN [A-Z ]*PRIVATE KEY-----)(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\z)`,
		`(?m)^( *)[A-Za-z0-9+/]{64}$`,
		`(data:[\w/;=+-]*,)[^\s"]+`,
		`(Bearer )[^\s"]+`,
		`(://[^/\s:@"]*:)[^/\s@"]+(@)`,
		`(X-Amz-(?:Signature|Security-Token|Credential)=)[^\s&"]+`,
	} {
		all = append(all, regexp.MustCompile(shape))
	}
	return all
})

func (b *Bundle) scrub(text string) string {
	text = b.secrets.Replace(text)
	for _, shape := range shapes() {
		text = shape.ReplaceAllString(text, "${1}"+mask+"${2}")
	}
	return text
}

// add stores what open gives, or notes why it could not. It returns the text as stored.
func (b *Bundle) add(name string, open func() (io.ReadCloser, error)) (string, error) {
	var text bytes.Buffer
	content, err := open()
	if err == nil {
		_, err = io.Copy(tail{&text}, content)
		err = errors.Join(err, content.Close())
	}
	if err != nil {
		b.miss(name, err)
	}
	scrubbed := b.scrub(text.String())
	if err == nil || text.Len() > 0 {
		b.write(name, scrubbed)
	}
	return scrubbed, err
}

// tail keeps the end of what is written, where a log has its news.
type tail struct{ text *bytes.Buffer }

func (t tail) Write(p []byte) (int, error) {
	for t.text.Len()+len(p) > largestFile && t.text.Len() > 0 {
		// By whole lines, so that no secret loses the beginning by which it is known.
		_, _ = t.text.ReadBytes('\n')
	}
	return t.text.Write(p)
}

func (b *Bundle) miss(name string, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.missed = append(b.missed, b.scrub(fmt.Sprintf("%s: %v", name, err)))
}

func (b *Bundle) write(name, text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	// The writer would round it, and tar warns of a time in the future.
	now := time.Now().Truncate(time.Second)
	// A name may come from a machine, and must not lead out of the folder.
	header := &tar.Header{Name: path.Join(b.folder, path.Clean("/"+name)), Mode: 0o600, Size: int64(len(text)), ModTime: now}
	if b.err == nil {
		b.err = b.archive.WriteHeader(header)
	}
	if b.err == nil {
		_, b.err = io.WriteString(b.archive, text)
	}
}

// AddFile stores a file of this host.
func (b *Bundle) AddFile(name, file string) {
	_, _ = b.add(name, func() (io.ReadCloser, error) { return os.Open(file) }) // it is noted as missed
}

// Failed has, for each machine, the last lines of its units that have failed.
func (b *Bundle) Failed() string { return strings.Join(slices.Sorted(slices.Values(b.failed)), "\n") }

// Missed says what could not be collected.
func (b *Bundle) Missed() []string { return slices.Sorted(slices.Values(b.missed)) }

// Close ends the archive.
func (b *Bundle) Close() error {
	if len(b.missed) > 0 {
		b.write("missed.txt", strings.Join(b.Missed(), "\n")+"\n")
	}
	return errors.Join(b.err, b.archive.Close(), b.zipped.Close())
}
