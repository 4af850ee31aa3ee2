package install

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/netip"
	"os"
	"slices"

	clientcmd "k8s.io/client-go/tools/clientcmd/api/v1"
	"sigs.k8s.io/yaml"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/pki"
)

// defineAccess defines the files with which the user reaches the cluster, and destroy finds it.
func (a *assets) defineAccess() {
	a.auth = asset.Files(a.Graph, authID, asset.Layout{}, func(in *asset.Inputs) asset.Generate[[]api.File] {
		config, site, keys, admin, password := a.config.In(in), a.site.In(in), a.keys.In(in), a.admin.In(in), a.password.In(in)
		return func() ([]api.File, error) {
			trusted := keys.Authorities[pki.APIServing].Cert
			if slices.Contains(config.Addons, api.IngressAddon) {
				trusted = slices.Concat(trusted, keys.Authorities[pki.Ingress].Cert)
			}
			data, err := renderKubeconfig(config, site.APIAddress, trusted, *admin)
			return []api.File{{Path: kubeconfigFile, Data: data}, {Path: passwordFile, Data: []byte(*password)}}, err
		}
	})
	a.metadata = asset.Derive(a.Graph, "metadata", func(in *asset.Inputs) asset.Generate[api.Metadata] {
		config, id := a.config.In(in), a.identity.In(in)
		return func() (api.Metadata, error) {
			metadata := api.Metadata{ClusterName: config.Metadata.Name, ClusterID: id.ClusterID, InfraID: id.InfraID}
			if provisioner, ok := a.provisioner(); ok {
				provisioner.Describe(config, &metadata)
			}
			return metadata, nil
		}
	})
	a.metadataFile = asset.Files(a.Graph, metadataID, asset.Layout{}, func(in *asset.Inputs) asset.Generate[[]api.File] {
		metadata := a.metadata.In(in)
		return func() ([]api.File, error) {
			data, err := json.Marshal(metadata)
			return []api.File{{Path: metadataFile, Data: append(data, '\n')}}, err
		}
	})
	// A copy, because under sudo the cache is root's.
	a.kubectl = asset.Stream(a.Graph, kubectlFile, 0o700, func(in *asset.Inputs) asset.Write {
		release := a.release.In(in)
		return func(ctx context.Context, w io.Writer) error { return a.copyTool(ctx, w, *release, "kubectl") }
	})
}

func (a *assets) copyTool(ctx context.Context, w io.Writer, release api.Release, name string) error {
	opened, err := a.outside.release.openAs(ctx, release)
	if err != nil {
		return err
	}
	path, err := opened.Tool(name)
	if err != nil {
		return err
	}
	tool, err := os.Open(path)
	if err != nil {
		return err
	}
	defer tool.Close()
	_, err = io.Copy(w, tool)
	return err
}

func renderKubeconfig(config *installconfig.Config, address netip.Addr, ca []byte, admin pki.Pair) ([]byte, error) {
	const user = "admin"
	name, host := config.Metadata.Name, "api."+config.ClusterDomain()
	cluster := clientcmd.Cluster{Server: fmt.Sprintf("https://%s:%d", host, api.APIPort), CertificateAuthorityData: ca}
	if address.IsValid() {
		cluster.Server, cluster.TLSServerName = "https://"+netip.AddrPortFrom(address, api.APIPort).String(), host
	}
	return yaml.Marshal(clientcmd.Config{
		APIVersion: "v1",
		Kind:       "Config",
		Clusters:   []clientcmd.NamedCluster{{Name: name, Cluster: cluster}},
		AuthInfos: []clientcmd.NamedAuthInfo{
			{Name: user, AuthInfo: clientcmd.AuthInfo{ClientCertificateData: admin.Cert, ClientKeyData: admin.Key}},
		},
		Contexts:       []clientcmd.NamedContext{{Name: user, Context: clientcmd.Context{Cluster: name, AuthInfo: user}}},
		CurrentContext: user,
	})
}
