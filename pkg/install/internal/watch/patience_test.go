package watch

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
)

func TestAWaitGoesOnWhileThereIsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, progress := withPatience(t.Context(), time.Minute)
		see := func(ready int) {
			time.Sleep(40 * time.Second)
			progress.note([]api.Condition{{Name: apiAnswers, Met: true}, {Detail: fmt.Sprintf("%d of 9 workers are Ready; a: at %s", ready, time.Now())}})
		}
		for ready := range 5 {
			see(ready)
		}
		require.NoError(t, ctx.Err())
		see(3)
		see(4)
		require.Error(t, ctx.Err(), "a count that only flaps is no progress")
	})
}
