package harness

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Writer is a client that writes to the API ten times a second, through the kubeconfig, and sends a write
// again only if a server that is stopping has turned it away unread, with Retry-After. Every Kubernetes client does that.
type Writer struct {
	mu       sync.Mutex
	writes   int
	failures []string
}

// StartWriter starts one, which runs until the test ends.
func (d *Dir) StartWriter() *Writer {
	d.t.Helper()
	d.Kubectl("create", "configmap", "writer").OK(d.t)
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(d.Read("auth/kubeconfig")))
	require.NoError(d.t, err)
	config.Timeout = 30 * time.Second
	// Not client-go's REST client, which would retry more.
	client, err := rest.HTTPClientFor(config)
	require.NoError(d.t, err)

	w, ctx := &Writer{}, d.t.Context()
	var writing sync.WaitGroup
	d.t.Cleanup(writing.Wait)
	writing.Go(func() {
		for n := 0; ctx.Err() == nil; n++ {
			url, body := config.Host+"/api/v1/namespaces/default/configmaps/writer", fmt.Sprintf(`{"data": {"count": "%d"}}`, n)
			err := patch(client, url, body)
			if errors.Is(err, errTurnedAway) {
				time.Sleep(time.Second)
				err = patch(client, url, body)
			}
			w.mu.Lock()
			if w.writes++; err != nil {
				w.failures = append(w.failures, fmt.Sprintf("%s: %v", time.Now().Format(time.StampMilli), err))
			}
			w.mu.Unlock()
			time.Sleep(100 * time.Millisecond)
		}
	})
	return w
}

var errTurnedAway = errors.New("the API server is shutting down")

func patch(client *http.Client, url, body string) error {
	request, err := http.NewRequest(http.MethodPatch, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/merge-patch+json")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return refusal(response)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

func refusal(response *http.Response) error {
	answer, _ := io.ReadAll(response.Body) // the status says enough without it
	if response.Header.Get("Retry-After") != "" && strings.Contains(string(answer), "apiserver is shutting down") {
		return errTurnedAway
	}
	return fmt.Errorf("%s: %s", response.Status, answer)
}

// AssertNoFailure checks that there were writes since the last call, and that all of them succeeded.
func (w *Writer) AssertNoFailure(t testing.TB) {
	t.Helper()
	Eventually(t, func(t *assert.CollectT) {
		w.mu.Lock()
		defer w.mu.Unlock()
		assert.Positive(t, w.writes)
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	assert.Empty(t, w.failures, "of %d writes", w.writes)
	w.writes, w.failures = 0, nil
}
