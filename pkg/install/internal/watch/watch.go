// Package watch follows a cluster on its way up.
package watch

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/sirupsen/logrus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	k8swatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/installer/installer/pkg/api"
)

const (
	// lookTimeout leaves time for a balancer that queues a connection.
	lookTimeout = 15 * time.Second
	// watchTimeout bounds how long a watch that died without a word goes unnoticed.
	watchTimeout = 30 * time.Second
	retryPause   = 250 * time.Millisecond
)

// goal is a state of the cluster that can be waited for. Its last condition decides.
type goal struct {
	sources []source
	// judge gets the objects of all the sources. Its error means that the goal is out of reach.
	judge func([]unstructured.Unstructured) ([]api.Condition, error)
	// reports is set if the objects are the masters' reports, which count only while they are recent.
	reports bool
	// explain adds what the API's objects do not tell.
	explain  func(context.Context, []api.Condition) []api.Condition
	patience time.Duration
}

type source struct {
	resource            schema.GroupVersionResource
	namespace, selector string
}

// Cluster is what a wait knows beforehand. All but the kubeconfig only make its messages better.
type Cluster struct {
	Kubeconfig []byte
	// Machines is asked again and again, since its hints change.
	Machines     func() []api.Expected
	ConfigServer ConfigServer
	// Fault, if set, asks the bootstrap machine why a machine cannot join.
	Fault func(context.Context) string
	// Patience, unless it is zero, ends a wait that has seen no progress for that long.
	Patience time.Duration
	// Quiet leaves out of the log the conditions that are met at the first look.
	Quiet bool
	// Away names nodes that are known not to answer. If there are any, Install does not wait for the operators that count nodes.
	Away []string
}

func (c Cluster) machines() []api.Expected {
	if c.Machines == nil {
		return nil
	}
	return c.Machines()
}

// Bootstrap waits until the bootstrap machine may go.
func Bootstrap(ctx context.Context, log logrus.FieldLogger, terminal *os.File, cluster Cluster) error {
	client, err := connect(cluster.Kubeconfig)
	if err != nil {
		return err
	}
	probe := &bootstrapProbe{cluster: cluster}
	defer probe.start(ctx, client.config)()
	g := bootstrapGoal
	g.explain, g.patience = probe.explain, cluster.Patience
	display := newDisplay(log, terminal)
	display.quiet = cluster.Quiet
	return wait(ctx, display, client, g)
}

// Install waits until the ClusterVersion says that the install is complete.
func Install(ctx context.Context, log logrus.FieldLogger, terminal *os.File, cluster Cluster) error {
	client, err := connect(cluster.Kubeconfig)
	if err != nil {
		return err
	}
	display := newDisplay(log, terminal)
	display.met[apiAnswers] = true // not news after bootstrap
	display.quiet = cluster.Quiet
	g := installGoal(len(cluster.Away) > 0)
	g.explain, g.patience = (&missingNodes{client: client, cluster: cluster}).explain, cluster.Patience
	return wait(ctx, display, client, g)
}

// Conditions takes one look at both goals.
func Conditions(ctx context.Context, kubeconfig []byte) []api.Condition {
	client, err := connect(kubeconfig)
	if err != nil {
		return unreachable(err.Error()).conditions
	}
	bootstrap := look(ctx, client, bootstrapGoal).conditions
	if !bootstrap[0].Met {
		return bootstrap
	}
	return append(bootstrap, look(ctx, client, installGoal(false)).conditions[1:]...)
}

func wait(ctx context.Context, display *display, client apiClient, g goal) error {
	defer display.start()()
	ctx, progress := withPatience(ctx, g.patience)
	defer progress.stop()
	var last observation
	for {
		seen := look(ctx, client, g)
		// A look that the deadline cut short knows less than the one before it.
		if ctx.Err() == nil || last.conditions == nil {
			last = seen
		}
		conditions := g.explain(ctx, last.conditions)
		display.update(conditions)
		progress.note(conditions)
		switch {
		case last.hopeless != nil:
			return last.hopeless
		case conditions[len(conditions)-1].Met:
			return nil
		case ctx.Err() != nil:
			return gaveUp(ctx, client, unmet(conditions))
		}
		awaitChange(ctx, client, g, seen)
	}
}

// observation is what one look saw. Its first condition is that the API answers.
type observation struct {
	conditions []api.Condition
	hopeless   error
	// versions has each source's resource version, if all could be listed.
	versions []string
}

const apiAnswers = "the API answers"

func unreachable(why string) observation {
	return observation{conditions: []api.Condition{{Name: apiAnswers, Detail: why}}}
}

func look(ctx context.Context, client apiClient, g goal) observation {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	var (
		objects  []unstructured.Unstructured
		versions []string
	)
	for _, s := range g.sources {
		list, err := client.Resource(s.resource).Namespace(s.namespace).List(ctx, metav1.ListOptions{FieldSelector: s.selector})
		switch {
		case apierrors.IsNotFound(err): // its definition is not applied yet
		case err != nil && ctx.Err() != nil:
			return unreachable(diagnose(client.config.Host, context.DeadlineExceeded))
		case err != nil:
			return unreachable(diagnose(client.config.Host, err))
		default:
			objects, versions = append(objects, list.Items...), append(versions, list.GetResourceVersion())
		}
	}
	conditions, hopeless := g.judge(objects)
	if g.reports {
		if reason := distrust(ctx, client, objects, conditions[len(conditions)-1].Met); reason != nil {
			conditions = []api.Condition{*reason, {Name: versionAvailable, Detail: notCurrent}}
		}
	}
	return observation{append([]api.Condition{{Name: apiAnswers, Met: true}}, conditions...), hopeless, versions}
}

// awaitChange returns when another look may see something new. Listing again after
// every event is cheap at this size, and makes a dropped watch just another event.
func awaitChange(ctx context.Context, client apiClient, g goal, seen observation) {
	ctx, cancel := context.WithTimeout(ctx, watchTimeout)
	defer cancel()
	if len(seen.versions) < len(g.sources) {
		time.AfterFunc(retryPause, cancel)
		<-ctx.Done()
		return
	}
	for i, s := range g.sources {
		go func() {
			defer cancel()
			events, err := client.Resource(s.resource).Namespace(s.namespace).Watch(ctx, metav1.ListOptions{FieldSelector: s.selector, ResourceVersion: seen.versions[i]})
			if err == nil {
				defer events.Stop()
				if event, open := <-events.ResultChan(); open && event.Type != k8swatch.Error {
					return
				}
			}
			time.Sleep(retryPause)
		}()
	}
	<-ctx.Done()
}

type apiClient struct {
	dynamic.Interface
	config *rest.Config
	clock  *serverClock
}

// Config says how to reach the API as the waits do.
func Config(kubeconfig []byte) (*rest.Config, error) {
	client, err := connect(kubeconfig)
	return client.config, err
}

func connect(kubeconfig []byte) (apiClient, error) {
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return apiClient{}, fmt.Errorf("reading auth/kubeconfig: %w", err)
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	// An address that stands in for the API's name is on this host's own network, where no proxy reaches.
	if config.ServerName != "" && config.Proxy == nil {
		config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	} else if config.Proxy == nil {
		// This is the default. Named, it keeps client-go from caching each transport for as long as a console runs.
		config.Proxy = utilnet.NewProxierWithNoProxyCIDR(http.ProxyFromEnvironment)
	}
	return clientOf(config)
}

func clientOf(config *rest.Config) (apiClient, error) {
	clock := &serverClock{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return oneTry{clockReader{next, clock}} })
	client, err := dynamic.NewForConfig(config)
	return apiClient{client, config, clock}, err
}
