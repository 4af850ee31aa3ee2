package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Counts are what the clients saw.
type Counts struct {
	Writes, Events, Calls int
	// TurnedAway counts the requests that a stopping API server answered with Retry-After, unread.
	TurnedAway int
	// Failures are all other failed requests, lost writes and lost events.
	Failures []string
}

func (c Counts) String() string {
	return fmt.Sprintf("%d writes, %d events, %d calls; %d turned away with Retry-After, %d failed", c.Writes, c.Events, c.Calls, c.TurnedAway, len(c.Failures))
}

// Clients use a cluster while it changes, and send no request twice. One writes to the API ten times a second, one
// watches those writes, and one calls a Service of two replicas that has a disruption budget.
type Clients struct {
	http *http.Client
	host string

	mu     sync.Mutex
	counts Counts
	// unseen has the versions that the writer was given and the watcher has not seen, and early the opposite.
	unseen, early map[string]bool
}

const (
	ledgerPath = "/api/v1/namespaces/default/configmaps"
	pace       = 100 * time.Millisecond
	// The pause before a stop lets every node's proxy drop the pod first, as any Service needs for a drain.
	calledService = `
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: ledger}}
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: called}, spec: {minAvailable: 1, selector: {matchLabels: {app: called}}}}
  - {apiVersion: v1, kind: Service, metadata: {name: called}, spec: {type: NodePort, selector: {app: called}, ports: [{port: 8080, nodePort: 30080}]}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: called}
    spec:
      replicas: 2
      selector: {matchLabels: {app: called}}
      template:
        metadata: {labels: {app: called}}
        spec:
          containers:
            - name: workload
              image: ` + WorkloadImage + `
              readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}
              lifecycle: {preStop: {sleep: {seconds: 3}}}
`
)

// StartClients starts them on a cluster that has the workload's image. They run until the test ends, or stop is called.
func (d *Dir) StartClients() (c *Clients, stop func()) {
	d.t.Helper()
	d.KubectlIn(calledService, "apply", "-f", "-").OK(d.t)
	d.Kubectl("rollout", "status", "--timeout=3m", "deployment/called").OK(d.t)
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(d.Read("auth/kubeconfig")))
	require.NoError(d.t, err)
	c = &Clients{host: config.Host, unseen: map[string]bool{}, early: map[string]bool{}}
	// Not client-go's REST client, which retries.
	c.http, err = rest.HTTPClientFor(config)
	require.NoError(d.t, err)
	var entry string
	Eventually(d.t, func(t *assert.CollectT) {
		for _, address := range strings.Fields(d.Get(t, "nodes", `{.items[*].status.addresses[?(@.type=="InternalIP")].address}`)) {
			require.NoError(t, call(address))
		}
		entry = c.entry(d.t.Context(), "")
		require.NotEmpty(t, entry)
	})

	version := d.Get(d.t, "configmap/ledger", "{.metadata.resourceVersion}")
	ctx, cancel := context.WithCancel(d.t.Context())
	var running sync.WaitGroup
	running.Go(func() { c.write(ctx) })
	running.Go(func() { c.watch(ctx, version) })
	running.Go(func() { c.call(ctx, entry) })
	stop = func() {
		cancel()
		running.Wait()
	}
	d.t.Cleanup(stop)
	return c, stop
}

// Take returns the counts since its last call. An event that has not come within some seconds is lost.
func (c *Clients) Take() Counts {
	c.mu.Lock()
	defer c.mu.Unlock()
	awaited := slices.Collect(maps.Keys(c.unseen))
	for start := time.Now(); len(awaited) > 0 && time.Since(start) < 10*time.Second; {
		c.mu.Unlock()
		time.Sleep(pace)
		c.mu.Lock()
		awaited = slices.DeleteFunc(awaited, func(version string) bool { return !c.unseen[version] })
	}
	counts := c.counts
	for _, version := range awaited {
		counts.Failures = append(counts.Failures, "the watch lost the event of version "+version)
		delete(c.unseen, version)
	}
	c.counts = Counts{}
	return counts
}

func (c *Clients) count(ctx context.Context, counter *int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if counter != nil {
		*counter++
	}
	if errors.Is(err, errTurnedAway) {
		c.counts.TurnedAway++
	} else if err != nil && ctx.Err() == nil {
		c.counts.Failures = append(c.counts.Failures, fmt.Sprintf("%s: %v", time.Now().Format(time.StampMilli), err))
	}
}

// match notes that one side has a version, and forgets it if the other had it first.
func (c *Clients) match(version string, own, other map[string]bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !other[version] {
		own[version] = true
	}
	delete(other, version)
}

func (c *Clients) send(ctx context.Context, method, path, body string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.host+path, io.NopCloser(strings.NewReader(body)))
	if err != nil {
		return nil, err
	}
	// Go's HTTP/2 sends a request on a new connection if a GOAWAY says that the server never began it. That is no retry.
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(body)), nil }
	request.Header.Set("Content-Type", "application/merge-patch+json")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, refusal(response)
	}
	return response.Body, nil
}

// write names the version of its last acknowledged write in the next, so the loss of one is a conflict.
func (c *Clients) write(ctx context.Context) {
	var last corev1.ConfigMap
	for n := 0; ctx.Err() == nil; n++ {
		limited, cancel := context.WithTimeout(ctx, 30*time.Second)
		answer, err := c.send(limited, http.MethodPatch, ledgerPath+"/ledger", fmt.Sprintf(`{"metadata": {"resourceVersion": %q}, "data": {"count": "%d"}}`, last.ResourceVersion, n))
		if last = (corev1.ConfigMap{}); err == nil {
			if err = errors.Join(json.NewDecoder(answer).Decode(&last), answer.Close()); err == nil {
				c.match(last.ResourceVersion, c.unseen, c.early)
			}
		}
		cancel()
		c.count(ctx, &c.counts.Writes, err)
		time.Sleep(pace)
	}
}

// watch goes on from the last version that it saw whenever a server ends the watch.
func (c *Clients) watch(ctx context.Context, version string) {
	for ; ctx.Err() == nil; time.Sleep(pace) {
		stream, err := c.send(ctx, http.MethodGet, ledgerPath+"?watch=true&fieldSelector=metadata.name=ledger&resourceVersion="+version, "")
		if c.count(ctx, nil, err); err != nil {
			continue
		}
		for events := json.NewDecoder(stream); ; {
			var event struct {
				Type   string
				Object struct {
					Metadata metav1.ObjectMeta
					Message  string
				}
			}
			if events.Decode(&event) != nil {
				break
			} else if event.Type == "ERROR" {
				c.count(ctx, nil, errors.New("the watch ended: "+event.Object.Message))
				version = ""
				break
			}
			version = event.Object.Metadata.ResourceVersion
			c.match(version, c.early, c.unseen)
			c.count(ctx, &c.counts.Events, nil)
		}
		_ = stream.Close() // it was only read
	}
}

// call reaches the Service through the port of a master that is not cordoned, as a balancer would.
func (c *Clients) call(ctx context.Context, entry string) {
	for ; ctx.Err() == nil; time.Sleep(pace) {
		entry = c.entry(ctx, entry)
		c.count(ctx, &c.counts.Calls, call(entry))
	}
}

func (c *Clients) entry(ctx context.Context, last string) string {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	answer, err := c.send(ctx, http.MethodGet, "/api/v1/nodes?labelSelector=node-role.kubernetes.io/control-plane&fieldSelector=spec.unschedulable=false", "")
	if err != nil {
		return last
	}
	defer answer.Close()
	var masters corev1.NodeList
	_ = json.NewDecoder(answer).Decode(&masters) // with none, the last one serves
	next := last
	for _, master := range masters.Items {
		if next = master.Status.Addresses[0].Address; next == last {
			break
		}
	}
	return next
}

func call(address string) error {
	client := http.Client{Timeout: 3 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://" + address + ":30080")
	if err != nil {
		return err
	}
	return response.Body.Close()
}
