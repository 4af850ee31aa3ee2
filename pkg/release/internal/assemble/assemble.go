package assemble

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"
)

// maxCompressors bounds memory: each compressor holds about 20 MiB.
const maxCompressors = 3

// assemble does the jobs whose entries are missing.
func assemble(ctx context.Context, log logrus.FieldLogger, dir string, jobs []job) error {
	if len(missing(jobs)) == 0 {
		return nil
	}
	guard, err := lockCache(ctx, log, dir)
	if err != nil {
		return fmt.Errorf("locking the release cache: %w", err)
	}
	defer func() { _ = guard.Unlock() }()
	// Whoever held the lock may have done the work.
	if jobs = missing(jobs); len(jobs) == 0 {
		return nil
	}
	batches, err := plan(jobs)
	if err != nil {
		return err
	}

	// All unfinished files lie in work, so this also clears up after a killed run.
	work := filepath.Join(dir, "work")
	_ = os.RemoveAll(work)
	if err := os.MkdirAll(work, 0o755); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()

	log.Infof("Assembling the release in %s; the first time takes some minutes", dir)
	progress := startProgress(log, jobs)
	defer progress.stop()
	return run(ctx, batches, work, progress)
}

func run(ctx context.Context, batches []batch, work string, progress *progress) error {
	compressors := make(chan struct{}, maxCompressors)
	group, ctx := errgroup.WithContext(ctx)
	for _, b := range batches {
		group.Go(func() error {
			scratch, err := os.MkdirTemp(work, "")
			if err != nil {
				return err
			}
			progress.log.Infof("%s %s", b.source.verb, names(b.jobs))
			if err := b.source.fetch(ctx, b.jobs, scratch); err != nil {
				return fmt.Errorf("assembling %s: %w", names(b.jobs), err)
			}
			compressors <- struct{}{}
			defer func() { <-compressors }()
			for _, j := range b.jobs {
				if err := j.store(ctx, scratch); err != nil {
					return fmt.Errorf("storing %s in the cache: %w", j.Name, err)
				}
				progress.done(j)
			}
			return nil
		})
	}
	return group.Wait()
}

func missing(jobs []job) []job {
	return slices.DeleteFunc(slices.Clone(jobs), func(j job) bool {
		_, ok := j.load()
		return ok
	})
}

func lockCache(ctx context.Context, log logrus.FieldLogger, dir string) (*flock.Flock, error) {
	guard := flock.New(filepath.Join(dir, "lock"))
	if locked, err := guard.TryLock(); locked || err != nil {
		return guard, err
	}
	log.Infof("Waiting for another installer to finish assembling the release in %s", dir)
	_, err := guard.TryLockContext(ctx, 100*time.Millisecond)
	return guard, err
}
