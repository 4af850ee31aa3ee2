package console

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"

	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/prometheus"
	"github.com/installer/installer/pkg/install/internal/status"
	"github.com/installer/installer/pkg/install/internal/watch"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

// A report takes up to five seconds while the API is away, so pages show the last one and never wait.
const (
	whileWatched = 2 * time.Second
	whileIdle    = 20 * time.Second
	// requestTimeout bounds what a page asks of the cluster itself.
	requestTimeout = 5 * time.Second
)

// source follows the directory and its cluster.
type source struct {
	env       *command.Env
	latest    atomic.Pointer[snapshot]
	lastVisit atomic.Int64

	mutex      sync.Mutex
	kubeconfig []byte
	cluster    cluster
}

type snapshot struct {
	status.Report
	Taken time.Time
	// Failure says why there is no newer report.
	Failure string
}

type cluster struct {
	kubernetes.Interface
	monitoring prometheus.Client
}

func newSource(env *command.Env) *source {
	s := &source{env: env}
	s.latest.Store(&snapshot{})
	return s
}

func (s *source) noteVisit() { s.lastVisit.Store(time.Now().Unix()) }

func (s *source) refresh(ctx context.Context) error {
	report, err := status.Read(ctx, s.env, s.latest.Load().Report)
	next := snapshot{Report: report, Taken: time.Now()}
	if err != nil {
		next = *s.latest.Load()
		next.Failure = err.Error()
	}
	s.latest.Store(&next)
	return err
}

func (s *source) follow(ctx context.Context) {
	for tried := time.Now(); ctx.Err() == nil; time.Sleep(whileWatched) {
		if time.Since(time.Unix(s.lastVisit.Load(), 0)) < whileIdle || time.Since(tried) > whileIdle {
			_ = s.refresh(ctx) // the pages show the failure
			tried = time.Now()
		}
	}
}

// connect follows the kubeconfig, which an install writes and a rotation replaces.
func (s *source) connect() (cluster, error) {
	if report := s.latest.Load(); report.State == "none" {
		return cluster{}, errors.New("this directory has no cluster yet")
	} else if !report.APIAnswers() {
		return cluster{}, errors.New("the API does not answer")
	}
	kubeconfig, err := workdir.Kubeconfig(s.env)
	if err != nil {
		return cluster{}, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if bytes.Equal(kubeconfig, s.kubeconfig) {
		return s.cluster, nil
	}
	config, err := watch.Config(kubeconfig)
	if err != nil {
		return cluster{}, err
	}
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return cluster{}, err
	}
	s.kubeconfig, s.cluster = kubeconfig, cluster{client, prometheus.New(config, client)}
	return s.cluster, nil
}
