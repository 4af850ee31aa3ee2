//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/test/internal/harness"
)

func TestNodesKeepTheAPI(t *testing.T) {
	d := harness.NewDir(t, harness.LocalConfig("balanced", 3, 1))
	d.Create()
	worker := d.Machine("worker-0")
	ready := func(m harness.Machine, server string) {
		m.Exec("curl", "-fsS", "--retry", "1000", "--retry-delay", "1", "--retry-max-time", "120", "--retry-all-errors",
			"--cacert", "/etc/cluster/pki/api-serving-ca.crt", server+"/readyz").OK(t)
	}

	t.Log("No connection is cut while each API server restarts")
	stop := writeWithoutRetries(t, d)
	for i := range 3 {
		master, start := d.Machine(fmt.Sprint("master-", i)), time.Now()
		master.Exec("systemctl", "restart", "kube-apiserver").OK(t)
		stopped := time.Since(start)
		ready(master, api.OwnAPI)
		t.Logf("%s stopped in %s, and was ready after %s", master.Name(), stopped, time.Since(start))
	}
	writes, failures := stop()
	assert.Positive(t, writes)
	// An API server turns away a request that crosses its GOAWAY on the wire, undone and with a Retry-After that client-go obeys.
	assert.LessOrEqual(t, len(failures), 3)
	assert.Subset(t, []string{"apiserver is shutting down"}, failures)
	t.Logf("%d of %d writes were told to come again", len(failures), writes)
	t.Log(worker.Exec("sh", "-c", "grep RssAnon /proc/$(systemctl show --value --property MainPID cluster-balancer)/status").OK(t))

	t.Log("An API server does without its own etcd member, and a master without its API server")
	master := d.Machine("master-0")
	master.Exec("systemctl", "stop", "etcd").OK(t)
	ready(master, api.OwnAPI)
	master.Exec("systemctl", "stop", "kube-apiserver").OK(t)
	ready(master, api.BalancedAPI)

	t.Log("A worker does without api-int, also after its balancer has started again")
	worker.Exec("iptables", "-I", "OUTPUT", "-d", d.Gateway().String(), "-j", "DROP").OK(t)
	worker.Exec("systemctl", "restart", "cluster-balancer").OK(t)
	ready(worker, api.BalancedAPI)
}

// writeWithoutRetries changes an object through the gateway, again and again until stop is called.
func writeWithoutRetries(t *testing.T, d *harness.Dir) (stop func() (writes int, failures []string)) {
	config, err := clientcmd.BuildConfigFromFlags("", d.Join("auth/kubeconfig"))
	require.NoError(t, err)
	config.QPS = -1
	client, err := kubernetes.NewForConfig(config)
	require.NoError(t, err)

	var writes int
	var failures []string
	running, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ; running.Err() == nil; writes++ {
			err := client.CoreV1().RESTClient().Patch(types.MergePatchType).Resource("namespaces").Name("default").MaxRetries(0).
				Body(fmt.Appendf(nil, `{"metadata": {"annotations": {"written": "%d"}}}`, writes)).Do(t.Context()).Error()
			if err != nil {
				failures = append(failures, err.Error())
			}
			time.Sleep(50 * time.Millisecond)
		}
	}()
	return func() (int, []string) {
		cancel()
		<-done
		return writes, failures
	}
}
