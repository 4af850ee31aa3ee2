package csi

import (
	"context"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const (
	workers               = 10
	firstRetry, lastRetry = time.Second, time.Minute
)

// follow calls handle with the name of each object that is wanted, at first and when it changes, until that succeeds.
// wanted gets nil for the earlier state of an object that is new.
func follow[T interface{ GetName() string }](ctx context.Context, log logrus.FieldLogger, informer cache.SharedIndexInformer,
	wanted func(before, now T) bool, handle func(ctx context.Context, name string) error,
) error {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstRetry, lastRetry))
	changed := func(before, now any) {
		if earlier, _ := before.(T); wanted(earlier, now.(T)) {
			queue.Add(now.(T).GetName())
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(now any) { changed(nil, now) }, UpdateFunc: changed})
	if err != nil {
		return err
	}
	var working sync.WaitGroup
	for range workers {
		working.Go(func() {
			for name, closed := queue.Get(); !closed && ctx.Err() == nil; name, closed = queue.Get() {
				if err := handle(ctx, name); err != nil {
					log.Infof("%s: %v", name, err)
					queue.AddRateLimited(name)
				} else {
					queue.Forget(name)
				}
				queue.Done(name)
			}
		})
	}
	informer.RunWithContext(ctx)
	queue.ShutDown()
	working.Wait()
	return context.Cause(ctx)
}
