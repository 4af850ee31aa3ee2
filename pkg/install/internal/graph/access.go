package graph

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/netip"
	"os"
	"slices"
	"time"

	clientcmd "k8s.io/client-go/tools/clientcmd/api/v1"
	"sigs.k8s.io/yaml"

	"github.com/installer/installer/internal/addon"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/pki"
)

// defineAccess defines the files with which the user reaches the cluster, and destroy finds it.
func (a *Assets) defineAccess() {
	a.Auth = asset.Files(a.Graph, AuthID, asset.Layout{}, func(in *asset.Inputs) asset.Generate[[]api.File] {
		config, site, keys, admin, password := a.Config.In(in), a.Site.In(in), a.Keys.In(in), a.admin.In(in), a.password.In(in)
		id := a.Identity.In(in)
		return func() ([]api.File, error) {
			trusted := CABundle(*keys, config.Addons)
			data, err := renderKubeconfig(id.InfraID, config, site.APIAddress, trusted, *admin)
			return []api.File{{Path: KubeconfigFile, Data: data}, {Path: CAFile, Data: trusted}, {Path: PasswordFile, Data: []byte(*password)}}, err
		}
	})
	a.Metadata = asset.Derive(a.Graph, "metadata", func(in *asset.Inputs) asset.Generate[api.Metadata] {
		config, id := a.Config.In(in), a.Identity.In(in)
		return func() (api.Metadata, error) {
			metadata := api.Metadata{ClusterName: config.Metadata.Name, ClusterID: id.ClusterID, InfraID: id.InfraID}
			if provisioner, ok := a.Provisioner(); ok {
				provisioner.Describe(config, &metadata)
			}
			return metadata, nil
		}
	})
	a.MetadataFile = asset.Files(a.Graph, MetadataID, asset.Layout{}, func(in *asset.Inputs) asset.Generate[[]api.File] {
		metadata := a.Metadata.In(in)
		return func() ([]api.File, error) {
			data, err := json.Marshal(metadata)
			return []api.File{{Path: MetadataFile, Data: append(data, '\n')}}, err
		}
	})
	// A copy, because under sudo the cache is root's.
	a.Kubectl = asset.Stream(a.Graph, KubectlFile, 0o700, func(in *asset.Inputs) asset.Write {
		a.Release.In(in)
		return func(ctx context.Context, w io.Writer) error { return a.copyTool(ctx, w, "kubectl") }
	})
}

// CABundle is the content of CAFile: the CAs of the API and of the add-ons.
func CABundle(keys pki.Keys, addons []string) []byte {
	trusted := keys.Trusted(pki.APIServing)
	for _, signer := range addon.Signers[pki.Authority](addons) {
		trusted = slices.Concat(trusted, keys.Trusted(signer))
	}
	return trusted
}

func (a *Assets) copyTool(ctx context.Context, w io.Writer, name string) error {
	opened, err := a.Outside.Release.Open(ctx)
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

// NewKubeconfig has an admin's certificate that no file of the directory has.
func NewKubeconfig(config *installconfig.Config, site api.Site, keys pki.Keys) ([]byte, error) {
	admin, err := keys.Authorities[pki.APIClients].Issue(pki.Admin(), time.Now())
	if err != nil {
		return nil, err
	}
	return renderKubeconfig(config.Metadata.Name, config, site.APIAddress, keys.Authorities[pki.APIServing].Cert, admin)
}

// renderKubeconfig names everything after the cluster, so that two merge. Scripts also know the context and the user as admin.
func renderKubeconfig(name string, config *installconfig.Config, address netip.Addr, ca []byte, admin pki.Pair) ([]byte, error) {
	const user = "admin"
	host, identity := "api."+config.ClusterDomain(), clientcmd.AuthInfo{ClientCertificateData: admin.Cert, ClientKeyData: admin.Key}
	both := clientcmd.Context{Cluster: name, AuthInfo: name}
	cluster := clientcmd.Cluster{Server: fmt.Sprintf("https://%s:%d", host, api.APIPort), CertificateAuthorityData: ca}
	if address.IsValid() {
		cluster.Server, cluster.TLSServerName = "https://"+netip.AddrPortFrom(address, api.APIPort).String(), host
	}
	return yaml.Marshal(clientcmd.Config{
		APIVersion:     "v1",
		Kind:           "Config",
		Clusters:       []clientcmd.NamedCluster{{Name: name, Cluster: cluster}},
		AuthInfos:      []clientcmd.NamedAuthInfo{{Name: name, AuthInfo: identity}, {Name: user, AuthInfo: identity}},
		Contexts:       []clientcmd.NamedContext{{Name: name, Context: both}, {Name: user, Context: both}},
		CurrentContext: name,
	})
}
