package nodeserver

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/converge"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/members"
)

// nodesFile is a master's last Node list, for when the API is down.
var nodesFile = filepath.Join(revision.StateDir, "nodes.json")

// KeepNodes saves the Node list whenever it changes, until ctx ends.
func KeepNodes(ctx context.Context, log logrus.FieldLogger, client kube.Client) error {
	changed := make(chan struct{}, 1)
	nodes, err := client.WatchNodes(ctx, changed)
	if err != nil {
		return err
	}
	return loop.Keep(ctx, log, "Saving the Node list", time.Hour, changed, func(context.Context) error { return saveNodes(nodes.List()) })
}

func saveNodes(nodes []*corev1.Node) error { return members.OfNodes(nodes).SaveIfChanged(nodesFile) }

// Peers lists the masters and then the workers. The member list alone says who is a master, since a node writes its own Node.
func Peers(connect func() (kube.Client, error)) func(context.Context, bool) ([]revision.Peer, error) {
	return func(ctx context.Context, fresh bool) ([]revision.Peer, error) {
		if fresh {
			_ = refresh(ctx, connect) // with the API down, the last list serves
		}
		masters, err := members.Load(converge.MembersFile)
		if err != nil {
			return nil, err
		}
		nodes, err := members.Load(nodesFile)
		var peers []revision.Peer
		for _, m := range masters {
			peers = append(peers, revision.Peer{Name: m.Name, Address: m.Address, Master: true})
		}
		slices.SortFunc(peers, func(a, b revision.Peer) int { return strings.Compare(a.Name, b.Name) })
		for _, node := range nodes {
			if !masters.Has(node.Name) {
				peers = append(peers, revision.Peer{Name: node.Name, Address: node.Address})
			}
		}
		return peers, err
	}
}

// refresh covers for an agent that is stopped, or too old to keep the list.
func refresh(ctx context.Context, connect func() (kube.Client, error)) error {
	client, err := connect()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	list, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	var nodes []*corev1.Node
	for i := range list.Items {
		nodes = append(nodes, &list.Items[i])
	}
	return saveNodes(nodes)
}
