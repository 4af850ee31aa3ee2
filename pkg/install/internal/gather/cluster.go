package gather

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/installer/installer/pkg/install/internal/agents"
)

// lists are paths of the API whose objects hold no secrets.
var lists = []string{
	"/api/v1/events", "/apis/certificates.k8s.io/v1/certificatesigningrequests",
	"/apis/config.openshift.io/v1/clusteroperators", "/apis/config.openshift.io/v1/clusterversions",
}

var (
	nodeUnits   = []string{"cluster-agent", "cluster-agent-fetch", "cluster-balancer", "cluster-mirror", "cluster-policy", "containerd", "kubelet", "kube-proxy"}
	masterUnits = []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}
)

// ThroughAPI collects the cluster's state, its nodes' units' journals, and the logs of its own pods.
// It returns the masters' addresses.
func (b *Bundle) ThroughAPI(ctx context.Context, config *rest.Config) (masters []netip.Addr, err error) {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	api := server{client, config.Host}
	listing, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	nodes, err := read[corev1.NodeList](listing, api, "/api/v1/nodes")
	if err != nil {
		return nil, err
	}
	addJSON(b, "api/nodes.json", nodes)

	var group errgroup.Group
	group.SetLimit(4)
	fetch := func(name, path string) {
		group.Go(func() error {
			_, _ = b.add(name, func() (io.ReadCloser, error) { return get(ctx, client, api.url+path) }) // it is noted as missed
			return nil
		})
	}
	for _, list := range lists {
		fetch("api/"+path.Base(list)+".json", list+"?pretty=true")
	}
	for _, node := range nodes.Items {
		units := nodeUnits
		if _, master := node.Labels["node-role.kubernetes.io/master"]; master {
			units, masters = slices.Concat(nodeUnits, masterUnits), append(masters, agents.Address(node))
		}
		// A dead node would cost a timeout for each unit.
		if !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status != corev1.ConditionUnknown
		}) {
			b.miss(node.Name, errors.New("its kubelet has stopped reporting"))
			continue
		}
		for _, unit := range units {
			fetch(node.Name+"/"+unit+".txt", "/api/v1/nodes/"+node.Name+"/proxy/logs/?tailLines=20000&query="+unit)
		}
	}

	pods, err := read[corev1.PodList](ctx, api, "/api/v1/pods")
	if err != nil {
		b.miss("api/pods.json", err)
	}
	for n, pod := range pods.Items {
		// People put passwords in environments and arguments, which annotations can repeat.
		pods.Items[n] = corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace}, Spec: corev1.PodSpec{NodeName: pod.Spec.NodeName}, Status: pod.Status,
		}
		for _, container := range pod.Status.ContainerStatuses {
			if pod.Namespace == metav1.NamespaceSystem || pod.Namespace == "openshift-ingress" {
				fetch(path.Join("pods", pod.Namespace, pod.Name, container.Name+".txt"),
					path.Join("/api/v1/namespaces", pod.Namespace, "pods", pod.Name, "log")+"?tailLines=5000&container="+container.Name)
			}
		}
	}
	addJSON(b, "api/pods.json", pods)
	return masters, group.Wait()
}

type server struct {
	client *http.Client
	url    string
}

func read[T corev1.NodeList | corev1.PodList](ctx context.Context, api server, path string) (list T, err error) {
	body, err := get(ctx, api.client, api.url+path)
	if err != nil {
		return list, err
	}
	defer body.Close()
	err = json.NewDecoder(body).Decode(&list)
	return list, err
}

func addJSON[T corev1.NodeList | corev1.PodList](b *Bundle, name string, list T) {
	text, _ := json.MarshalIndent(list, "", "  ") // it was read from JSON
	b.write(name, b.scrub(string(text)))
}
