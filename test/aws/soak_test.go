//go:build e2e

package aws

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/moto"
)

var (
	soak     = flag.Bool("soak", false, "run the soak test")
	soakSeed = flag.Uint64("seed", 1, "picks its moments")
)

func TestSoakKillsOnAWS(t *testing.T) {
	if !*soak {
		t.Skip("only with -soak")
	}
	// A whole apply makes more requests than this, its polls aside.
	const requests = 300
	random := rand.New(rand.NewPCG(*soakSeed, 0))
	for round := range 5 {
		left := random.IntN(requests)
		t.Run(fmt.Sprint("at request ", left), func(t *testing.T) {
			t.Parallel()
			endpoint := moto.Start(t, "127.0.0.1", stockImages(t)...)
			seed(t, endpoint)
			before := endpoint.Census(t)
			d := harness.NewDir(t, config("demo", 1, 1))
			killAt(t, endpoint, d, func(moto.Call) bool {
				left--
				return left < 0
			})
			if round%2 == 1 {
				provisionOnly(t, d)
				assert.Len(t, made(takeInventory(t.Context(), endpoint)).servers, 3, "a master, a worker and the bootstrap machine")
			}
			destroy(t, d)
			requireSame(t, before, endpoint.Census(t))
		})
	}
}
