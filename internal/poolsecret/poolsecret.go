// Package poolsecret is the format of the Secret api.PoolsSecret.
package poolsecret

import (
	"encoding/json"
	"fmt"

	"github.com/klauspost/compress/zstd"

	"github.com/installer/installer/pkg/api"
)

const (
	// compressedKey is used only for pools that would not fit otherwise, since the first release's agents cannot read it.
	// What the pools have in common, such as a bundle of CAs, then takes room once.
	compressedKey = api.PoolsKey + ".zst"
	// largestStored leaves room for the rest of a Secret, which may have 1 MiB.
	largestStored = 1_000_000
	largestText   = 256_000_000
)

// Encode returns the Secret's data. It always has both keys, so that applying it empties the one that another writer filled.
func Encode(pools []api.Pool) (map[string][]byte, error) {
	text, err := json.Marshal(pools)
	if err != nil || len(text) <= largestStored {
		return map[string][]byte{api.PoolsKey: text, compressedKey: {}}, err
	}
	if len(text) > largestText {
		return nil, fmt.Errorf("the pools' configs come to %d MB, and the limit is %d MB; use fewer pools", len(text)/1e6, int(largestText/1e6))
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	compressed := encoder.EncodeAll(text, nil)
	if len(compressed) > largestStored {
		return nil, fmt.Errorf("the pools' configs come to %d kB when compressed, and a cluster can hold %d kB; "+
			"have snippets and MachineConfigs fetch large files by URL, or shorten additionalTrustBundle", len(compressed)/1000, largestStored/1000)
	}
	return map[string][]byte{api.PoolsKey: {}, compressedKey: compressed}, nil
}

// Decode returns the pools and their JSON, or nil if the data is damaged.
func Decode(data map[string][]byte) (pools []api.Pool, text []byte) {
	if text = data[api.PoolsKey]; len(text) == 0 {
		decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(largestText))
		if err != nil {
			return nil, nil
		}
		defer decoder.Close()
		if text, err = decoder.DecodeAll(data[compressedKey], nil); err != nil {
			return nil, nil
		}
	}
	if json.Unmarshal(text, &pools) != nil {
		return nil, nil
	}
	return pools, text
}
