// Package kubeconfig gives a person or a job an identity that expires.
package kubeconfig

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	clientcmd "k8s.io/client-go/tools/clientcmd/api/v1"
	"sigs.k8s.io/yaml"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/pki"
)

// Options describe the identity.
type Options struct {
	User   string
	Groups []string
	TTL    time.Duration
}

func (o Options) check() error {
	switch {
	case strings.TrimSpace(o.User) == "":
		return errors.New("--user may not be empty")
	case slices.Contains(o.Groups, ""):
		return errors.New("--group may not be empty")
	case o.TTL <= 0 || o.TTL > pki.OneYear:
		return fmt.Errorf("--ttl is %s; give a positive duration of up to a year, such as 8h", o.TTL)
	}
	return nil
}

// Write prints a kubeconfig. It needs no cluster, takes no lock and writes nothing in the directory.
func Write(env *command.Env, w io.Writer, o Options) error {
	if err := errors.Join(o.check(), env.CheckInstallDir()); err != nil {
		return err
	}
	store, err := asset.Read(env.Dir)
	if err != nil {
		return err
	}
	var admins clientcmd.Config
	if err := yaml.Unmarshal(store.LastUsed(graph.AuthID, graph.KubeconfigFile), &admins); err != nil || len(admins.Clusters) == 0 {
		return fmt.Errorf("%s has no cluster yet; run `create cluster` or `create ignition-configs` first", env.Dir.Path)
	}
	keys, err := asset.Recall[pki.Keys](store, graph.KeysID)
	if err != nil {
		return err
	}
	pair, err := keys.Authorities[pki.APIClients].Issue(pki.Leaf{Name: o.User, Groups: o.Groups, Client: true, Lifetime: o.TTL}, time.Now())
	if err != nil {
		return err
	}
	cluster := admins.Clusters[0]
	// kubectl merges kubeconfigs by these names.
	name := o.User + "@" + cluster.Name
	text, err := yaml.Marshal(clientcmd.Config{
		APIVersion: "v1", Kind: "Config", CurrentContext: name,
		Clusters:  []clientcmd.NamedCluster{cluster},
		AuthInfos: []clientcmd.NamedAuthInfo{{Name: name, AuthInfo: clientcmd.AuthInfo{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key}}},
		Contexts:  []clientcmd.NamedContext{{Name: name, Context: clientcmd.Context{Cluster: cluster.Name, AuthInfo: name}}},
	})
	if err != nil {
		return err
	}
	if _, err := w.Write(text); err != nil {
		return err
	}
	until := output.Time(pair.NotAfter())
	if slices.Contains(o.Groups, "system:masters") {
		env.Log.Warnf("The group system:masters may do everything, and nothing can revoke this kubeconfig before %s", until)
	} else {
		env.Log.Infof("The kubeconfig works until %s, with the rights that role bindings give its user and groups", until)
	}
	return nil
}
