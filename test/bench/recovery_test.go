//go:build e2e

package bench

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/installer/installer/test/internal/harness"
)

// BenchmarkRecovery times whole commands on three masters and a worker.
func BenchmarkRecovery(b *testing.B) {
	d := harness.NewDir(b, harness.LocalConfig("bench", 3, 1))
	d.Create()
	file := d.BackUp()
	for _, kind := range []struct {
		name string
		lose int
		args []string
	}{
		{"replace-running", 0, []string{"replace", "machine", "master-0"}},
		{"replace-lost", 1, []string{"replace", "machine", "master-0"}},
		{"restore", 3, harness.RestoreArgs(file)},
	} {
		b.Run(kind.name, func(b *testing.B) {
			d, f := d.In(b), figures{}
			for b.Loop() {
				for n := range kind.lose {
					d.Machine(fmt.Sprint("master-", n)).Lose(b)
				}
				f.run(b, "command", d.Command(kind.args...))
			}
			f.report(b)
		})
	}
}

// BenchmarkBackup fills etcd with 1 GiB. It takes versions of one ConfigMap, with random content that does not compress.
func BenchmarkBackup(b *testing.B) {
	d := harness.NewDir(b, harness.LocalConfig("bench", 1, 0)+"kubernetes: {apiServer: {extraArgs: {etcd-compaction-interval: '0'}}}\n")
	d.Create()
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(d.Read("auth/kubeconfig")))
	require.NoError(b, err)
	config.QPS = -1
	maps := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps(corev1.NamespaceDefault)
	filler := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "filler"}, BinaryData: map[string][]byte{"data": make([]byte, 1_000_000)}}
	_, err = maps.Create(b.Context(), filler, metav1.CreateOptions{})
	for n := 0; n < 1074 && err == nil; n++ {
		_, _ = rand.Read(filler.BinaryData["data"]) // documented never to fail
		_, err = maps.Update(b.Context(), filler, metav1.UpdateOptions{})
	}
	require.NoError(b, err)
	_, public := harness.NewSSHKey(b)

	f, file := figures{}, filepath.Join(b.TempDir(), "backup")
	for b.Loop() {
		f.run(b, "backup", d.Command("create", "backup", "--file", file, "--recipient", strings.TrimSpace(public)))
		info, err := os.Stat(file)
		require.NoError(b, err)
		f.add("file-MiB", float64(info.Size()>>20))
		require.NoError(b, os.Remove(file))
	}
	f.report(b)
}
