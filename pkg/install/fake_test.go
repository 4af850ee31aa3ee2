package install

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"

	"github.com/installer/installer/internal/kubeapply"
	"github.com/installer/installer/internal/nodeapi"
	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/live"
)

// fakeCluster stands in for the API and the agents, where a test is about the order of steps or about a fault.
// The tests in test/ run the same code against real clusters.
type fakeCluster struct {
	kube *fake.Clientset

	mu sync.Mutex
	// events are what was done to the cluster, with the infra ID left out.
	events []string
	// applied has each manifest by its file.
	applied map[string]string
	// change is what every new revision does to a node.
	change revision.Change
	// down, and each node's entry in away, make requests fail. So do rejects, for one node, and stuck, for drains.
	down       bool
	away       map[string]bool
	rejects    string
	stuck      bool
	metrics    string
	afterApply func()
	// staged has every revision by its ID.
	staged map[string]revision.Revision
}

var shortName = regexp.MustCompile(`demo-[a-z0-9]{5}-`)

func (f *fakeCluster) note(format string, name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.events = append(f.events, shortName.ReplaceAllString(fmt.Sprintf(format, name), ""))
}

func newFakeCluster() *fakeCluster {
	f := &fakeCluster{kube: fake.NewClientset(), applied: map[string]string{}, away: map[string]bool{}, staged: map[string]revision.Revision{}}
	f.kube.PrependReactor("*", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		switch patch, isPatch := action.(clienttesting.PatchAction); {
		case f.down, f.stuck && action.Matches("list", "pods"):
			return true, nil, errors.New("no answer")
		case isPatch && action.Matches("patch", "nodes") && bytes.Contains(patch.GetPatch(), []byte("true")):
			f.note("cordon %s", patch.GetName())
		case isPatch && action.Matches("patch", "nodes"):
			f.note("uncordon %s", patch.GetName())
		case isPatch && patch.GetName() == api.PoolsSecret:
			f.note("publish %s", "pools")
		}
		return false, nil, nil
	})
	return f
}

// bootstrap does what the bootstrap machine does.
func (f *fakeCluster) bootstrap(work api.BootstrapConfig) error {
	if f.pools() != nil {
		return nil
	}
	for _, m := range work.Manifests {
		f.applied[m.Source] += string(m.Object)
	}
	for _, pool := range work.Pools {
		f.staged[pool.Revision] = revision.Revision(pool.Config)
	}
	work.Pools[0] = work.Pools[0].Spent()
	return f.setPools(work.Pools)
}

var secrets, nodes = corev1.SchemeGroupVersion.WithResource("secrets"), corev1.SchemeGroupVersion.WithResource("nodes")

func (f *fakeCluster) setPools(pools []api.Pool) error {
	text, err := json.Marshal(pools)
	_ = f.kube.Tracker().Delete(secrets, metav1.NamespaceSystem, api.PoolsSecret)
	return errors.Join(err, f.kube.Tracker().Add(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: api.PoolsSecret, Namespace: metav1.NamespaceSystem}, Data: map[string][]byte{api.PoolsKey: text},
	}))
}

func (f *fakeCluster) pools() (pools []api.Pool) {
	if secret, err := f.kube.Tracker().Get(secrets, metav1.NamespaceSystem, api.PoolsSecret); err == nil {
		_ = json.Unmarshal(secret.(*corev1.Secret).Data[api.PoolsKey], &pools)
	}
	return pools
}

// join gives each machine that has no Node one, with its pool's published revision.
func (f *fakeCluster) join(machines []api.Machine) {
	for _, pool := range f.pools() {
		for _, m := range machines {
			if m.Pool == pool.Name {
				_ = f.kube.Tracker().Add(&corev1.Node{
					ObjectMeta: metav1.ObjectMeta{
						Name: m.Name, Labels: map[string]string{api.PoolLabel: m.Pool, "node-role.kubernetes.io/" + m.Pool: ""},
						Annotations: map[string]string{api.RevisionAnnotation: pool.Revision},
					},
					Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
				})
			}
		}
	}
}

func (f *fakeCluster) node(name string) (*corev1.Node, error) {
	if f.away[shortName.ReplaceAllString(name, "")] {
		return nil, nodeapi.ErrUnreachable
	}
	node, err := f.kube.Tracker().Get(nodes, "", name)
	if err != nil {
		return nil, err
	}
	return node.(*corev1.Node), nil
}

func (f *fakeCluster) dial(log logrus.FieldLogger) *live.Cluster {
	return &live.Cluster{
		Log: log, Config: &rest.Config{Host: "https://192.0.2.1:6443"}, Kube: f.kube,
		Dynamic:   dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{api.ConfigResource("clusteroperators"): "List"}),
		Manifests: &fakeApplier{fakeCluster: f},
		Scrape:    func(context.Context) ([]byte, error) { return []byte(f.metrics), nil },
	}
}

type fakeAgents struct{ *fakeCluster }

func (f fakeAgents) State(_ context.Context, peer revision.Peer) (revision.State, error) {
	node, err := f.node(peer.Name)
	if err != nil {
		return revision.State{}, err
	}
	return revision.State{Protocol: revision.Protocol, Revision: node.Annotations[api.RevisionAnnotation], EtcdHealthy: peer.Master, DiskFree: 1 << 30}, nil
}

func (f fakeAgents) Plan(context.Context, revision.Peer, revision.Revision) (revision.Change, error) {
	return f.change, nil
}

func (f fakeAgents) Stage(_ context.Context, _ revision.Peer, r revision.Revision, _ func(string) (io.ReadCloser, error)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.staged[r.ID()] = r
	return nil
}

func (f fakeAgents) Revision(_ context.Context, _ revision.Peer, id string) (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(f.staged[id])), nil
}

func (f fakeAgents) Snapshot(context.Context, revision.Peer) (io.ReadCloser, error) {
	sum := sha256.Sum256([]byte("data"))
	return io.NopCloser(strings.NewReader("data" + string(sum[:]))), nil
}

func (f fakeAgents) Reboot(context.Context, revision.Peer, string) error {
	return errors.New("only real nodes reboot")
}

func (f fakeAgents) Apply(_ context.Context, peer revision.Peer, id string, _ int64) error {
	f.note("update %s", peer.Name)
	node, err := f.node(peer.Name)
	if err != nil {
		return err
	} else if f.rejects != "" && strings.HasSuffix(peer.Name, f.rejects) {
		return errors.New("the node went back")
	}
	node.Annotations[api.RevisionAnnotation] = id
	if f.afterApply != nil {
		defer f.afterApply()
	}
	return f.kube.Tracker().Update(nodes, node, "")
}

type fakeApplier struct {
	*fakeCluster
	wanted map[string]string
}

func (f *fakeApplier) Plan(_ context.Context, manifests []api.Manifest) (p kubeapply.Plan, _ error) {
	f.wanted = map[string]string{}
	for _, m := range manifests {
		f.wanted[m.Source] += string(m.Object)
	}
	for _, source := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(f.wanted)), maps.Keys(f.applied))))) {
		if f.wanted[source] != f.applied[source] {
			p.Steps = append(p.Steps, kubeapply.Step{Action: kubeapply.Update, Object: "objects", Source: source})
		}
	}
	return p, nil
}

func (f *fakeApplier) Apply(_ context.Context, p kubeapply.Plan) error {
	for _, step := range p.Steps {
		f.note("apply %s", step.Source)
	}
	f.applied = f.wanted
	return nil
}

func (f *fakeApplier) Seed(context.Context, []api.Manifest) error { return nil }

func (f *fakeApplier) Put(_ context.Context, manifests []api.Manifest) error {
	for _, m := range manifests {
		f.note("put %s", m.Source)
	}
	return nil
}
