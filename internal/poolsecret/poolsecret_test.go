package poolsecret

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
)

// poolsWith gives each pool the same random bytes, as it would a bundle of CAs.
func poolsWith(t *testing.T, count, shared int) []api.Pool {
	bundle := make([]byte, shared)
	_, _ = rand.NewChaCha8([32]byte{}).Read(bundle)
	config, err := json.Marshal(bundle)
	require.NoError(t, err)
	pools := make([]api.Pool, count)
	for n := range pools {
		pools[n] = api.Pool{Name: "pool", Replicas: n, Config: config}
	}
	return pools
}

func TestWhatPoolsShareTakesRoomOnce(t *testing.T) {
	for count, plain := range map[int]bool{2: true, 100: false} {
		pools := poolsWith(t, count, 250_000)
		data, err := Encode(pools)
		require.NoError(t, err)
		assert.Equal(t, plain, json.Valid(data[api.PoolsKey]), "the first release's agents read only that key")
		got, _ := Decode(data)
		assert.Equal(t, pools, got)
	}
	_, err := Encode(poolsWith(t, 1, 1_100_000))
	assert.ErrorContains(t, err, "a cluster can hold 1000 kB")
}
