package watch

import (
	"testing"
	"testing/synctest"
	"time"

	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
)

func TestAManifestThatHoldsTheWaitIsNamedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, hook := logtest.NewNullLogger()
		d := newDisplay(log, nil)
		defer d.start()()
		report := func(detail string, lasting time.Duration) {
			d.update([]api.Condition{{Name: manifestsApplied, Detail: detail}})
			time.Sleep(lasting)
		}
		report("a.yaml: no matches for kind", 2*time.Second)
		report("b.yaml: no such namespace", 4*time.Second)
		assert.Empty(t, hook.AllEntries(), "these may only be waiting for their turn")
		report("b.yaml: no such namespace", 15*time.Second)
		require.Len(t, hook.AllEntries(), 1)
		assert.Contains(t, hook.LastEntry().Message, "b.yaml: no such namespace")
	})
}
