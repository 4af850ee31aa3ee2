//go:build e2e

package bench

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/test/internal/harness"
)

// BenchmarkCluster has us and kubeadm take turns, from no machine to a Service that answers by name.
func BenchmarkCluster(b *testing.B) {
	workload := harness.WorkloadArchive(b)
	rival := newKubeadm(b, workload, lock.Embedded().Default)
	// On the clusters' mount, as on a host with one file system: isolate.sh gives them one of their own, and links cannot cross mounts.
	cache := harness.OwnCache(b, filepath.Join(harness.LocalRoot, "cache"))
	for _, each := range []int{1, 3} {
		b.Run(fmt.Sprintf("%[1]d+%[1]d", each), func(b *testing.B) {
			f, fetching := figures{}, figures{}
			for b.Loop() {
				install(b, f, workload, each, cache)
				if each == 1 {
					install(b, fetching, workload, each, cache, "OPENSHIFT_INSTALL_FETCH_RELEASE=1")
				}
				rival.withCluster(b, f, each, each, func(*harness.Dir, []node) {})
			}
			if each == 1 {
				f["fetching-s"] = fetching["ours-s"]
				f.compare(b, "fetching", "kubeadm")
			}
			b.Logf("Seconds in each round: ours %.1f, fetching %.1f, kubeadm's %.1f", f["ours-s"], f["fetching-s"], f["kubeadm-s"])
			f.report(b)
			f.compare(b, "ours", "kubeadm")
		})
	}
}

func install(b *testing.B, f figures, workload string, each int, env ...string) {
	d := harness.NewDir(b, harness.LocalConfig("bench", each, each))
	d.Env = env
	syscall.Sync()
	f.time("ours", func() {
		create(b, f, d)
		f.time("ours.service", func() {
			d.Install("load", "image", workload).OK(b)
			reachService(b, d)
		})
	})
	f.time("destroy", func() { d.Install("destroy", "cluster").OK(b) })
}

var phases = regexp.MustCompile(`Phases: ([^"\n]+)`)

// create adds a `create cluster`, and each phase that it prints.
func create(b *testing.B, f figures, d *harness.Dir) {
	match := phases.FindStringSubmatch(f.run(b, "create", d.Command("create", "cluster", "--timeout", "10m")))
	require.NotNil(b, match)
	for phase := range strings.SplitSeq(match[1], ", ") {
		words := strings.Fields(phase)
		took, err := time.ParseDuration(words[len(words)-1])
		require.NoError(b, err)
		f.add("create."+strings.Join(words[:len(words)-1], "-")+"-s", took.Seconds())
	}
}

// reachService is the finish line of both.
func reachService(b *testing.B, d *harness.Dir) {
	d.StartPod("web", "")
	require.EventuallyWithT(b, func(t *assert.CollectT) {
		assert.Contains(t, d.GetFrom("web", "http://web.default.svc.cluster.local").OK(t), "web was called")
	}, 3*time.Minute, 100*time.Millisecond)
}

// BenchmarkWorkers shows how a cluster's cost grows with its size.
func BenchmarkWorkers(b *testing.B) {
	for _, workers := range []int{2, 20} {
		b.Run(fmt.Sprintf("1+%d", workers), func(b *testing.B) {
			f := figures{}
			for b.Loop() {
				d := harness.NewDir(b, harness.LocalConfig("bench", 1, workers))
				syscall.Sync()
				create(b, f, d)
				f.time("destroy", func() { d.Install("destroy", "cluster").OK(b) })
			}
			f.report(b)
		})
	}
}

// BenchmarkOneMoreWorker times a whole `create cluster`, which ends when the worker is Ready.
func BenchmarkOneMoreWorker(b *testing.B) {
	d := harness.NewDir(b, harness.LocalConfig("bench", 1, 1))
	d.Create()
	f := figures{}
	for workers := 2; b.Loop(); workers++ {
		d.Write("install-config.yaml", harness.LocalConfig("bench", 1, workers))
		f.time("create", func() { d.Create() })
	}
	f.report(b)
}
