package install

import (
	"context"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/install/internal/watch"
)

func TestLogsAreGatheredAfterTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.timeout = time.Minute
		err := r.run(func(i *Installer) error {
			i.waiter.WatchBootstrap = func(ctx context.Context, _ logrus.FieldLogger, _ *os.File, _ watch.Cluster) error {
				<-ctx.Done()
				return context.Cause(ctx)
			}
			i.waiter.GatherBootstrap = func(ctx context.Context) (string, error) { return "Failing on master-0: etcd.service", ctx.Err() }
			return i.Create(t.Context(), Cluster)
		})
		require.EqualError(t, err, "timed out after 1m0s\nFailing on master-0: etcd.service")
		require.NotContains(t, r.stderr.String(), "No logs were gathered")
	})
}
