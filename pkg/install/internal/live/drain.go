package live

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"k8s.io/kubectl/pkg/drain"
)

// Drain evicts the pods of a cordoned node, as their disruption budgets allow.
func (c *Cluster) Drain(ctx context.Context, node Node) error {
	c.Log.Infof("Draining %s...", node.Name)
	holdUps := &drainLog{log: c.Log, node: node.Name, logged: map[string]bool{}}
	helper := &drain.Helper{
		Ctx: ctx, Client: c.Kube, Out: io.Discard, ErrOut: holdUps,
		Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, GracePeriodSeconds: -1,
		EvictErrorRetryDelay: time.Second,
	}
	// No kubelet is there to end the pods of a dead node.
	if !node.Ready {
		helper.SkipWaitForDeleteTimeoutSeconds = 1
	}
	for {
		err := drain.RunNodeDrain(helper, node.Name)
		if err == nil {
			return nil
		}
		if ctx.Err() == nil {
			holdUps.note(err.Error())
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w while draining %s: %s", context.Cause(ctx), node.Name, cmp.Or(holdUps.latest(), err.Error()))
		case <-time.After(time.Second):
		}
	}
}

// drainLog logs each reason for which a drain waits, once.
type drainLog struct {
	log  logrus.FieldLogger
	node string

	mu     sync.Mutex
	last   string
	logged map[string]bool
}

var refusedEviction = regexp.MustCompile(`^error when evicting pods/"(.*?)" -n "(.*?)" \(will retry after .*?\)`)

func (d *drainLog) Write(line []byte) (int, error) {
	// The warnings only list the pods of DaemonSets, and those that no controller brings back.
	if text := strings.TrimSpace(string(line)); strings.HasPrefix(strings.ToLower(text), "warning:") {
		d.log.Debug(text)
	} else {
		d.note(refusedEviction.ReplaceAllString(text, "pod $2/$1"))
	}
	return len(line), nil
}

func (d *drainLog) note(reason string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.last = reason; !d.logged[reason] {
		d.logged[reason] = true
		d.log.Infof("Waiting for %s: %s", d.node, reason)
	}
}

func (d *drainLog) latest() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.last
}
