package manifests_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/manifests"
)

const (
	podYAML = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n"
	podJSON = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}}`
)

func podWith(fields string) string { return strings.TrimSuffix(podJSON, "}") + "," + fields + "}" }

func TestParse(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(podJSON)
	require.NoError(t, err)
	for _, test := range []struct {
		name, path, text string
		want             []string
	}{
		{"one object", "a.yaml", podYAML, []string{podJSON}},
		{"empty file", "a.yaml", "", nil},
		{"only comments", "a.yml", "# off for now\n", nil},
		{"several documents, some empty", "a.yaml", "---\n" + podYAML + "---\n# x\n---\n" + podYAML + "...\n", []string{podJSON, podJSON}},
		{"byte-order mark and CRLF", "a.yaml", "\uFEFF" + strings.ReplaceAll(podYAML+"x: |\n  a\n  b\n", "\n", "\r\n"), []string{podWith(`"x":"a\nb\n"`)}},
		{"scalars as kubectl reads them", "a.yaml", podYAML + "mode: 0644\nflag: yes\nday: 2024-01-02\nbig: 9007199254740993\nports: {80: x}\n",
			[]string{podWith(`"mode":420,"flag":true,"day":"2024-01-02","big":9007199254740993,"ports":{"80":"x"}`)}},
		{"anchors and merges", "a.yaml", podYAML + "p: &p {a: 1}\nq: {<<: *p, b: 2}\n", []string{podWith(`"p":{"a":1},"q":{"a":1,"b":2}`)}},
		{"nested lists", "a.yaml", "apiVersion: v1\nkind: List\nitems:\n- " + podJSON + "\n- {apiVersion: v1, kind: PodList, items: [" + podJSON + "]}\n",
			[]string{podJSON, podJSON}},
		{"a kind that only sounds like a list", "a.yaml", "{apiVersion: x/v1, kind: AllowList, metadata: {name: a}}",
			[]string{`{"apiVersion":"x/v1","kind":"AllowList","metadata":{"name":"a"}}`}},
		{"JSON escapes", "a.json", podWith(`"x":"\/\ud83d\ude00"`), []string{podWith(`"x":"/😀"`)}},
		{"a stream of JSON", "a.JSON", podJSON + "\n\t" + podJSON, []string{podJSON, podJSON}},
		{"JSON in UTF-16", "a.json", utf16, []string{podJSON}},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, err := manifests.Parse(api.File{Path: test.path, Data: []byte(test.text)})
			require.NoError(t, err)
			require.Len(t, got, len(test.want))
			for i, want := range test.want {
				require.Equal(t, test.path, got[i].Source)
				require.JSONEq(t, want, string(got[i].Object))
			}
		})
	}
}

func TestParseErrors(t *testing.T) {
	for _, test := range []struct{ name, path, text, err string }{
		{"syntax in a later document", "a.yaml", podYAML + "---\nx: s3cret: y\n", "line 6:"},
		{"syntax on the first line", "a.yaml", "x: s3cret: y\n", "line 1:"},
		{"forgotten separator", "a.yaml", podYAML + podYAML, "line 5: this key is already set on line 1"},
		{"a password that reads as an alias", "a.yaml", podYAML + "password: *s3cret\n", "line 5: a value that starts with *"},
		{"wrong indentation", "a.yaml", podYAML + "  labels:\n    a: b\n   c: d\nx: y\n", "line 7:"},
		{"a quote left open", "a.yaml", podYAML + "x: 's3cret\ny: z\n", "line 5:"},
		{"Latin-1 in YAML", "a.yaml", podYAML + "x: caf\xe9 noir\ny: z\n", "line 5:"},
		{"a wrong tag", "a.yaml", podYAML + "x: !!int s3cret\n", "line 1: this document"},
		{"an alias that holds itself", "a.yaml", podYAML + "x: &x [*x]\n", "line 1: this document"},
		{"plain text", "a.yaml", "s3cret\n", "line 1: not a Kubernetes object"},
		{"no apiVersion", "a.yaml", podYAML + "---\nkind: Pod\n", "line 6: the object has no apiVersion"},
		{"a key in the wrong case", "a.yaml", "apiVersion: v1\nKind: Pod\n", "line 1: the object has no kind"},
		{"a number for a name", "a.yaml", "apiVersion: v1\nkind: Pod\nmetadata: {name: 7}\n", "line 1: metadata.name has the wrong type"},
		{"an item without a name", "a.yaml", "apiVersion: v1\nkind: List\nitems:\n- " + podJSON + "\n- {apiVersion: v1, kind: Pod}\n",
			"line 5: the object has no metadata.name"},
		{"items that are no list", "a.yaml", "apiVersion: v1\nkind: List\nitems: s3cret\n", "line 1: items is not a list"},
		{"JSON syntax", "a.json", "{\n\"a\": 1,\n\"b\": s3cret\n}", "line 3: not valid JSON"},
		{"JSON syntax in a later object", "a.json", podJSON + "\n\n{\n\"b\": s3cret\n}", "line 4: not valid JSON"},
		{"JSON cut short", "a.json", "{\n\"a\": \"s3cret", "line 2: the JSON is cut short"},
		{"a later JSON object without a kind", "a.json", podJSON + "\n\n" + `{"apiVersion":"v1"}`, "line 3: the object has no kind"},
		{"Latin-1", "a.json", podWith("\"x\":\"caf\xe9\""), "not UTF-8"},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, err := manifests.Parse(api.File{Path: test.path, Data: []byte(test.text)})
			require.ErrorContains(t, err, test.path+": ")
			require.ErrorContains(t, err, test.err)
			require.NotContains(t, err.Error(), "s3cret")
		})
	}
}

// Any input is refused, or gives objects that the agent can decode.
func FuzzParse(f *testing.F) {
	for _, text := range []string{podYAML, podJSON, podWith(`"x":1e400`), `{"apiVersion":"v1","kind":"PodList","items":[{"metadata":{"name":"a"}},null]}`,
		strings.Replace(podYAML, "v1", "a/v1/", 1), podWith(`"kind":null`), podWith(`"apiVersion":"a/b/c"`), podWith(`"metadata":{}`)} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{"a.yaml", "a.json"} {
			objects, _ := manifests.Parse(api.File{Path: name, Data: data})
			for _, object := range objects {
				var decoded unstructured.Unstructured
				require.NoError(t, decoded.UnmarshalJSON(object.Object))
				require.NotEmpty(t, decoded.GetName())
			}
		}
	})
}
