//go:build e2e

package survive

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// `make test` runs a few rounds of each TestSoak. `make soak` runs them all, and each TestLongSoak too.
var (
	allRounds = flag.Bool("soak", false, "run every round, and not just a few")
	seed      = flag.Uint64("seed", 1, "picks the moments")
)

func rounds(few, all int) int {
	if *allRounds {
		return all
	}
	return few
}

const usersManifest = "# mine\n{apiVersion: v1, kind: ConfigMap, metadata: {name: mine}}\n"

func files(t *testing.T, d *harness.Dir) string {
	return harness.Shell(`cd "$1"; find . -type f ! -name .openshift_install.log -exec sha256sum {} + | sort -k 2`, d.Path).OK(t)
}

func names(t *testing.T, d *harness.Dir) string {
	return harness.Shell(`cd "$1"; find . -mindepth 1 -printf '%P\n' | sort`, d.Path).OK(t)
}

func timed(run func()) time.Duration {
	start := time.Now()
	run()
	return time.Since(start)
}

func TestSoakKillsInTheFileStages(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 0))
	fresh := func(t *testing.T) *harness.Dir {
		d := harness.NewDir(t, harness.LocalConfig("files", 3, 2))
		d.Write("manifests/mine.yaml", usersManifest)
		return d
	}
	intact := fresh(t)
	span := timed(func() { intact.Install("create", "ignition-configs").OK(t) })

	for kills := 0; kills < rounds(10, 200); {
		t.Run("", func(t *testing.T) {
			d := fresh(t)
			var identity string
			for _, stage := range []string{"manifests", "ignition-configs"}[random.IntN(2):] {
				if d.Start("create", stage).KillAfter(time.Duration(random.Int64N(int64(span)))) {
					kills++
				}
				left := harness.Shell(`grep -h infrastructureName "$1"`, d.Join("manifests/cluster-infrastructure-02-config.yml"))
				if left.Code == 0 && identity == "" {
					identity = left.Output
				}
				d.Install("create", stage).OK(t)
			}
			assert.Contains(t, d.Read("manifests/cluster-infrastructure-02-config.yml"), identity)
			assert.Equal(t, names(t, intact), names(t, d))
			assert.Equal(t, usersManifest, d.Read("manifests/mine.yaml"))
			assert.Regexp(t, "Files\n  added   manifests/mine.yaml\n\n", d.Install("status").OK(t))
		})
		require.False(t, t.Failed())
	}
}

func TestSoakKillsOnLocal(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 1))
	before := harness.Host(t)
	d := harness.NewDir(t, harness.LocalConfig("kills", 1, 1))
	d.Write("manifests/mine.yaml", usersManifest)
	// Most of what an installer does itself, it does in its first second or two.
	moment := func(span time.Duration) time.Duration {
		return time.Duration(float64(span) * math.Pow(random.Float64(), 3))
	}
	for kills, round := 0, 0; kills < rounds(2, 30); round++ {
		delay := moment(15 * time.Second)
		t.Logf("killing create after %s", delay)
		if d.Start("create", "cluster").KillAfter(delay) {
			kills++
		}
		if round%2 == 0 {
			identity := harness.Shell(`cat "$1"`, d.Join("metadata.json"))
			d.Create()
			if identity.Code == 0 {
				require.Equal(t, identity.Output, d.Read("metadata.json"))
			}
			machines, err := filepath.Glob(filepath.Join(harness.LocalRoot, "*", "machines", "*"))
			require.NoError(t, err)
			require.Len(t, machines, 3, "the gateway, a master and a worker")
			d.Kubectl("get", "configmap/mine").OK(t)

			delay = time.Duration(random.Int64N(int64(time.Second)))
			t.Logf("killing destroy after %s", delay)
			if d.Start("destroy", "cluster").KillAfter(delay) {
				kills++
			}
		}
		d.Install("destroy", "cluster").OK(t)
		require.Equal(t, before, harness.Host(t))
		require.Equal(t, ".openshift_install.log\ninstall-config.yaml\nmanifests\nmanifests/mine.yaml\n", names(t, d))
	}
}

func TestLongSoakRoundsInOneDirectory(t *testing.T) {
	before := harness.Host(t)
	d := harness.NewDir(t, harness.LocalConfig("rounds", 1, 0))
	seen := map[string]bool{}
	for range 20 {
		d.Create()
		require.False(t, seen[d.InfraID()])
		seen[d.InfraID()] = true
		d.Install("destroy", "cluster").OK(t)
		require.Equal(t, before, harness.Host(t))
	}
}

func TestLongSoakFourClustersAtOnce(t *testing.T) {
	before := harness.Host(t)
	var dirs []*harness.Dir
	for range 4 {
		dirs = append(dirs, harness.NewDir(t, harness.LocalConfig("same", 1, 1)))
	}
	for _, verb := range []string{"create", "destroy"} {
		var jobs []*harness.Job
		for _, d := range dirs {
			jobs = append(jobs, d.Start(verb, "cluster", "--timeout", "10m"))
		}
		for _, job := range jobs {
			job.Wait().OK(t)
		}
	}
	harness.AssertNoTrace(t, before)
}

// TestSoakFullAndReadOnlyDisks gives a stage a little more room each time, so that it fails at each of its writes.
func TestSoakFullAndReadOnlyDisks(t *testing.T) {
	d := harness.NewDir(t, "")
	harness.Shell(`mount -t tmpfs tmpfs "$1"`, d.Path).OK(t)
	defer func() { harness.Shell(`umount "$1"`, d.Path).OK(t) }()
	remount := func(options string) { harness.Shell(`mount -o "remount,$2" "$1"`, d.Path, options).OK(t) }
	d.Write(configFile, harness.LocalConfig("full", 1, 1))
	d.Install("create", "manifests").OK(t)
	d.Write("manifests/mine.yaml", usersManifest)
	before, identity := files(t, d), d.Read("manifests/cluster-infrastructure-02-config.yml")

	remount("ro")
	assert.Contains(t, d.Install("create", "ignition-configs").Output, "read-only file system")
	remount("rw")
	var used, failures int
	_, err := fmt.Sscan(harness.Shell(`du -sk "$1"`, d.Path).OK(t), &used)
	require.NoError(t, err)
	for room := used; ; room += 32 {
		remount(fmt.Sprintf("size=%dk", room))
		result := d.Install("create", "ignition-configs")
		if result.Code == 0 {
			break
		}
		failures++
		require.Less(t, failures, 50, "the failed runs use up the room")
		require.Contains(t, result.Output, "Make room on that disk")
		after := files(t, d)
		for line := range strings.Lines(before) {
			if !strings.Contains(line, ".openshift_install_state.json") {
				require.Contains(t, after, line)
			}
		}
	}
	assert.Greater(t, failures, 3)
	assert.Contains(t, identity, d.InfraID())
}
