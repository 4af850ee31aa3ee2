package assemble

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
)

// heartbeat breaks the silence of a compiler that runs for minutes.
const heartbeat = 30 * time.Second

// progress logs each finished job, and now and then those that are left.
type progress struct {
	log     logrus.FieldLogger
	total   int
	stopped chan struct{}

	mu      sync.Mutex
	pending []job
}

func startProgress(log logrus.FieldLogger, jobs []job) *progress {
	p := &progress{log: log, total: len(jobs), pending: slices.Clone(jobs), stopped: make(chan struct{})}
	go p.beat()
	return p
}

func (p *progress) beat() {
	start := time.Now()
	for {
		select {
		case <-p.stopped:
			return
		case <-time.After(heartbeat):
			p.mu.Lock()
			p.log.Infof("Still assembling %s (%s)", names(p.pending), time.Since(start).Round(time.Second))
			p.mu.Unlock()
		}
	}
}

func (p *progress) done(finished job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pending = slices.DeleteFunc(p.pending, func(j job) bool { return j.Name == finished.Name })
	p.log.Infof("Assembled %s %s (%d of %d)", finished.Name, finished.Version, p.total-len(p.pending), p.total)
}

func (p *progress) stop() {
	close(p.stopped)
}

func names(jobs []job) string {
	list := make([]string, len(jobs))
	for i, j := range jobs {
		list[i] = j.Name
	}
	return strings.Join(list, ", ")
}
