package providerspec

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDecodeWantsTheVersionAndTheKind(t *testing.T) {
	type spec struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
	}
	_, err := Decode[spec]([]byte(`{"apiVersion": "`+APIVersion+`", "kind": "Ours"}`), "Ours")
	require.NoError(t, err)
	for _, value := range []string{`{}`, `{"apiVersion": "v1", "kind": "Ours"}`, `{"apiVersion": "` + APIVersion + `", "kind": "Other"}`} {
		_, err := Decode[spec]([]byte(value), "Ours")
		require.EqualError(t, err, "apiVersion must be "+APIVersion+", and kind Ours")
	}
}

func TestOnlyMastersGetAValueForEachZone(t *testing.T) {
	place := func(zone string, zones []string) []string { return append([]string{zone}, zones...) }
	for pool, want := range map[string][]json.RawMessage{
		"master": {[]byte(`["a"]`), []byte(`["b"]`)},
		"worker": {[]byte(`["","a","b"]`)},
	} {
		values, err := ByZone(pool, []string{"a", "b"}, place)
		require.NoError(t, err)
		require.Equal(t, want, values)
	}
}
