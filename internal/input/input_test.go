package input

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	kubectl "sigs.k8s.io/yaml"
)

func TestOnlyRegularFilesAreRead(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	require.NoError(t, syscall.Mkfifo(at("pipe"), 0o600))
	require.NoError(t, os.Symlink("/dev/zero", at("endless")))
	require.NoError(t, os.Symlink(os.DevNull, at("off")))
	require.NoError(t, os.WriteFile(at("large"), nil, 0o600))
	require.NoError(t, os.Truncate(at("large"), 17<<20))
	for name, want := range map[string]string{"pipe": "a named pipe", "endless": "a device", ".": "a folder", "large": "over the limit of 16 MiB"} {
		_, err := ReadFile(at(name), MaxFile)
		assert.True(t, Refused(err), name)
		assert.ErrorContains(t, err, want)
	}
	data, err := ReadFile(at("off"), MaxFile)
	assert.NoError(t, err)
	assert.Empty(t, data)
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

// aliases has levels lines, each ten times the one before.
func aliases(levels int, entry string) string {
	text := "a0: &a0 {k: v}\n"
	for n := 1; n <= levels; n++ {
		text += fmt.Sprintf("a%d: &a%[1]d "+entry+"\n", n, strings.Repeat(fmt.Sprintf("*a%d,", n-1), 10))
	}
	return text
}

var pastLimits = map[string]struct{ text, err string }{
	"aliases":               {aliases(30, "[%[2]s]"), "the aliases expand to more than 4 MiB"},
	"merges":                {aliases(30, "{<<: [%[2]s]}"), "the aliases expand to more than 4 MiB"},
	"one long text, often":  {"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 1000) + "]", "line 2: the aliases expand"},
	"depth in YAML":         {"a: " + nested(maxDepth+1), "line 1: the values are nested more than 200 deep"},
	"depth in JSON":         {"\n" + nested(maxDepth+2), "line 2: the values are nested more than 200 deep"},
	"depth past the parser": {"a:\n  " + nested(20_000), "line 2: the values are nested more than 200 deep"},
	"depth through aliases": {"a: &a " + nested(150) + "\nb: " + strings.Repeat("[", 100) + "*a" + strings.Repeat("]", 100), "line 2: the values are nested"},
	"short keys":            {"a: {" + strings.Repeat("k,", 8<<20-4) + "}", "over the limit of 200000 keys"},
	"short entries":         {strings.Repeat("- - - -\n", 2<<20), "over the limit of 200000 keys"},
	"short entries in JSON": {"[" + strings.Repeat("0,", 8<<20-2) + "0]", "over the limit of 200000 keys"},
}

func TestLimitsAreMetBeforeMemoryIsTaken(t *testing.T) {
	for name, test := range pastLimits {
		t.Run(name, func(t *testing.T) {
			data := []byte(test.text)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := One(data)
			runtime.ReadMemStats(&after)
			assert.ErrorContains(t, err, test.err)
			assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(200<<20))
		})
	}
}

func TestLimitsCountForEachDocument(t *testing.T) {
	documents, err := YAML([]byte(strings.Repeat("---\n["+strings.Repeat("a,", maxValues*2/3)+"]\n", 2)))
	require.NoError(t, err)
	assert.Len(t, documents, 2)
}

func TestTextIsNotCountedAsValues(t *testing.T) {
	commas := strings.Repeat("1,", maxValues+1)
	for _, text := range []string{"a: |-\n\n  " + commas, "- a: > # text\n    b\n    " + commas, `a: "\"` + commas + `"`, "a: 'it''s\n  " + commas + "'", "a: b # " + commas, `{"a":"` + commas + `"}`} {
		_, err := One([]byte(text))
		assert.NoError(t, err, text[:20])
	}
	_, err := One([]byte("- a: |\n    it's\n  b: [" + commas + "]"))
	assert.ErrorContains(t, err, "line 3: this document is over the limit")
}

func TestALostKeyIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"y: a\nz: b\non: c\n":                    "line 3: YAML reads this key as the one on line 1",
		"80: a\n0x50: b\n":                       "line 2: YAML reads this key as the one on line 1",
		"{\"a\": {\"b\": 1,\n\n\"\\u0062\": 2}}": "line 3: this key is already set on line 1",
	} {
		document, err := One([]byte(text))
		require.NoError(t, err)
		require.Len(t, document.Warnings, 1, text)
		assert.Contains(t, document.Warnings[0], want)
	}
}

func TestItemsHaveTheirLines(t *testing.T) {
	for _, text := range []string{"items:\n- a\n\n- b\n", "{\"items\": [\n{\"items\": [1]},\n\n 2]}"} {
		document, err := One([]byte(text))
		require.NoError(t, err)
		assert.Equal(t, []int{2, 4}, document.ItemLines, text)
	}
}

var scalars = strings.Fields(`a y Y on OFF No yEs true TRUE ~ null Null 0 -1 +1 0644 0o17 089 0x1F 0b11 -0b11 1_000 1e3 1.0 .5 1. 1:30 2001-02-03
	2001-02-03T04:05:06Z 9223372036854775808 99999999999999999999 'y' "1" "<&>" = - é *anchor`)

func randomYAML(random *rand.Rand, depth int) string {
	var entries []string
	switch kind := random.IntN(4); {
	case depth == 0 || kind == 0:
		return []string{"", "", "", "!!str ", "!own "}[random.IntN(5)] + scalars[random.IntN(len(scalars))]
	case kind == 1:
		for range random.IntN(3) {
			entries = append(entries, randomYAML(random, depth-1))
		}
		return "[" + strings.Join(entries, " , ") + " ]"
	}
	for range random.IntN(3) {
		entries = append(entries, []string{randomYAML(random, 0) + " : " + randomYAML(random, depth-1), "a: 2", "<<: *anchor", "<<: [{a: 3}, *anchor]"}[random.IntN(4)])
	}
	return "{" + strings.Join(entries, " , ") + " }"
}

func TestYAMLMeansWhatItMeansToKubectl(t *testing.T) {
	random, compared := rand.New(rand.NewPCG(1, 2)), 0
	for range 3000 {
		text := []byte("first: &anchor {a: 1, b: [x]}\nvalue: " + randomYAML(random, 3))
		want, refused := kubectl.YAMLToJSON(text)
		got, err := One(text)
		if err != nil && strings.Contains(err.Error(), "already set") || got.Warnings != nil {
			continue
		}
		require.Equal(t, refused == nil, err == nil, "%s\n%v\n%v", text, refused, err)
		require.Equal(t, string(want), string(got.JSON), "%s", text)
		compared++
	}
	assert.Greater(t, compared, 2000)
}

// Any input is refused, or gives JSON that reads back as itself.
func FuzzOne(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		f.Add([]byte("a: &anchor {b: c}\nd: " + randomYAML(random, 3)))
	}
	for _, text := range []string{"", "\xff\xfea\x00", "a: b\n---\nc: 'd", "{\"a\": [1e400]}", "a: b\r---\rc: d: e", aliases(9, "[%[2]s]")} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = JSON(data)
		document, err := One(data)
		if err != nil {
			return
		}
		require.True(t, json.Valid(document.JSON))
		again, err := One(document.JSON)
		if err == nil || !strings.Contains(err.Error(), "limit") {
			require.NoError(t, err)
			require.Equal(t, document.JSON, again.JSON)
		}
	})
}

func BenchmarkRefusal(b *testing.B) {
	for name, test := range pastLimits {
		b.Run(name, func(b *testing.B) {
			for data := []byte(test.text); b.Loop(); {
				_, err := One(data)
				require.Error(b, err)
			}
		})
	}
}
