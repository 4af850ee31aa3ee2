// Package members has the list of masters, and settles which of them form etcd at first.
package members

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/installer/installer/pkg/agent/internal/configserver"
	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/api"
)

// List is the masters of a cluster.
type List []host.Identity

// Has reports whether name is a master's.
func (l List) Has(name string) bool {
	return slices.ContainsFunc(l, func(m host.Identity) bool { return m.Name == name })
}

// InitialCluster is the list as etcd's flag of that name takes it.
func (l List) InitialCluster() string {
	peers := make([]string, len(l))
	for i, m := range l {
		peers[i] = fmt.Sprintf("%s=https://%s", m.Name, netip.AddrPortFrom(m.Address, api.EtcdPeerPort))
	}
	return strings.Join(peers, ",")
}

// Load reads a saved list. It is nil if there is none.
func Load(path string) (List, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var list List
	err = json.Unmarshal(text, &list)
	return list, err
}

// Save writes the list so that it survives a power cut.
func (l List) Save(path string) error {
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(path, text, 0o644); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// SaveIfChanged saves the list sorted by name, unless the file has it already.
func (l List) SaveIfChanged(path string) error {
	sorted := slices.SortedFunc(slices.Values(l), func(a, b host.Identity) int { return strings.Compare(a.Name, b.Name) })
	if saved, err := Load(path); err == nil && slices.Equal(saved, sorted) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return List(sorted).Save(path)
}

// OfNodes lists the Nodes that have an address.
func OfNodes(nodes []*corev1.Node) (list List) {
	for _, node := range nodes {
		if address := kube.Address(node); address.IsValid() {
			list = append(list, host.Identity{Name: node.Name, Address: address})
		}
	}
	return list
}

// Register offers self to the machine that served its config. The bootstrap machine refuses until all masters have.
func Register(ctx context.Context, server configserver.Client, self host.Identity) (List, error) {
	request, err := json.Marshal(self)
	if err != nil {
		return nil, err
	}
	answer, err := server.Post(ctx, "register", request)
	if err != nil {
		return nil, err
	}
	var list List
	err = json.Unmarshal(answer, &list)
	return list, err
}
