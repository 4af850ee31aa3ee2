package gather

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestScrub(t *testing.T) {
	b := NewBundle(io.Discard, "logs", []string{"", "hunter2", "hunter22"})
	for text, want := range map[string]string{
		"a hunter22 b": "a REDACTED b",
		"x -----BEGIN EC PRIVATE KEY-----\nAAAA\n-----END EC PRIVATE KEY----- y": "x -----BEGIN EC PRIVATE KEY-----REDACTED y",
		"cut short -----BEGIN PRIVATE KEY-----\nAAAA":                            "cut short -----BEGIN PRIVATE KEY-----REDACTED",
		`"source": "data:;base64,AAAA"}`:                                         `"source": "data:;base64,REDACTED"}`,
		`"Bearer AAAA"`:                                                          `"Bearer REDACTED"`,
		"via http://me:AAAA@proxy:3128/":                                         "via http://me:REDACTED@proxy:3128/",
		"GET https://s3.test/a?X-Amz-Signature=AAAA&b=c":                         "GET https://s3.test/a?X-Amz-Signature=REDACTED&b=c",
		"https://api.test:6443/readyz":                                           "https://api.test:6443/readyz",
	} {
		assert.Equal(t, want, b.scrub(text))
	}
}

func TestALongLogKeepsItsEnd(t *testing.T) {
	var kept bytes.Buffer
	line := strings.Repeat("x", 1023) + "\n"
	_, err := io.Copy(tail{&kept}, io.MultiReader(strings.NewReader("first\n"), io.LimitReader(strings.NewReader(strings.Repeat(line, 20<<10)), 20<<20), strings.NewReader("last\n")))
	assert.NoError(t, err)
	assert.LessOrEqual(t, kept.Len(), largestFile)
	assert.True(t, strings.HasPrefix(kept.String(), line) && strings.HasSuffix(kept.String(), "last\n"))
}
