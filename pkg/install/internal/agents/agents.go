// Package agents connects a command to the node API of a directory's cluster.
package agents

import (
	"net/netip"
	"net/url"

	corev1 "k8s.io/api/core/v1"

	"github.com/installer/installer/internal/nodeapi"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/watch"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

// Connect tries the API's balancer and the masters, as far as those are known. It sends no request.
func Connect(env *command.Env, masters []netip.Addr) (*nodeapi.Client, error) {
	kubeconfig, err := workdir.Kubeconfig(env)
	if err != nil {
		return nil, err
	}
	config, err := watch.Config(kubeconfig)
	if err != nil {
		return nil, err
	}
	server, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	entries := []string{server.Hostname()}
	for _, address := range masters {
		if address.IsValid() {
			entries = append(entries, address.String())
		}
	}
	return At(env, entries...)
}

// At tries only the given hosts.
func At(env *command.Env, entries ...string) (*nodeapi.Client, error) {
	_, keys, err := workdir.ReadKeys(env)
	if err != nil {
		return nil, err
	}
	return nodeapi.New(keys, entries)
}

// Address is a Node's address in the machine network. It is zero while there is none.
func Address(node corev1.Node) netip.Addr {
	for _, address := range node.Status.Addresses {
		if parsed, err := netip.ParseAddr(address.Address); err == nil && address.Type == corev1.NodeInternalIP {
			return parsed
		}
	}
	return netip.Addr{}
}
