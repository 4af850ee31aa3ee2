package harness

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

// Ledger is a client that creates objects, and remembers those that the API acknowledged.
type Ledger struct {
	client kubernetes.Interface

	mu           sync.Mutex
	acknowledged []string
	failed       int
}

// StartLedger starts one, which runs until the test ends.
func (d *Dir) StartLedger() *Ledger {
	d.t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(d.Read("auth/kubeconfig")))
	require.NoError(d.t, err)
	config.Timeout = 10 * time.Second
	l, ctx := &Ledger{client: kubernetes.NewForConfigOrDie(config)}, d.t.Context()
	var writing sync.WaitGroup
	d.t.Cleanup(writing.Wait)
	writing.Go(func() {
		for ctx.Err() == nil {
			entry := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "ledger-"}}
			made, err := l.client.CoreV1().ConfigMaps(corev1.NamespaceDefault).Create(ctx, entry, metav1.CreateOptions{})
			l.mu.Lock()
			if err == nil {
				l.acknowledged = append(l.acknowledged, made.Name)
			} else {
				l.failed++
			}
			l.mu.Unlock()
			time.Sleep(250 * time.Millisecond)
		}
	})
	return l
}

// AssertNothingLost checks the writes since the last call, and returns how many failed.
func (l *Ledger) AssertNothingLost(t testing.TB) (failed int) {
	t.Helper()
	l.mu.Lock()
	acknowledged, failed := l.acknowledged, l.failed
	l.acknowledged, l.failed = nil, 0
	l.mu.Unlock()
	list, err := l.client.CoreV1().ConfigMaps(corev1.NamespaceDefault).List(context.Background(), metav1.ListOptions{})
	require.NoError(t, err)
	var stored []string
	for _, item := range list.Items {
		stored = append(stored, item.Name)
	}
	require.NotEmpty(t, acknowledged)
	assert.Subset(t, stored, acknowledged)
	t.Logf("%d writes were acknowledged, and %d failed", len(acknowledged), failed)
	return failed
}
