package operator

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/api"
)

// keepReporting probes often while the cluster is being installed or has been given a change, and otherwise every few seconds.
func (o Operator) keepReporting(ctx context.Context, nodes kube.Watch[*corev1.Node], changed <-chan struct{}) error {
	checks := o.checks()
	for start := time.Now(); ; {
		var awaited bool
		began := time.Now()
		err := loop.Until(ctx, o.Log, "Reporting", func(ctx context.Context) error {
			// The target is read first, so that every probe is later than the change that it confirms.
			target, err := o.readTarget(ctx)
			if err == nil {
				awaited, err = o.report(ctx, runChecks(ctx, checks, nodes.List()), target)
			}
			return err
		})
		if err != nil {
			return err
		}
		// Slow probes mean a busy master, which must keep time for other work.
		pause := max(2*loop.Pause(start), min(time.Since(began), 5*time.Second))
		if !awaited {
			pause = 5*time.Second + min(time.Duration(len(nodes.List()))*10*time.Millisecond, 5*time.Second)
			start = time.Now().Add(pause)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-changed:
			start = time.Now()
		case <-time.After(pause):
		}
	}
}

// watchGeneration signals each new generation of the ClusterVersion, until ctx ends.
// An informer would back off while the definition is not applied yet.
func (o Operator) watchGeneration(ctx context.Context, changed chan<- struct{}) error {
	var generation int64
	for {
		var events watch.Interface
		err := loop.Until(ctx, o.Log, "Watching the ClusterVersion", func(ctx context.Context) (err error) {
			events, err = o.Client.Dynamic.Resource(api.ConfigResource("clusterversions")).
				Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + api.ClusterVersionName})
			return err
		})
		if err != nil {
			return err
		}
		for event := range events.ResultChan() {
			if version, ok := event.Object.(*unstructured.Unstructured); ok && event.Type != watch.Error && version.GetGeneration() != generation {
				generation = version.GetGeneration()
				select {
				case changed <- struct{}{}:
				default:
				}
			}
		}
		events.Stop()
		loop.Sleep(ctx, 200*time.Millisecond)
	}
}
