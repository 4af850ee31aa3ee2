package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	clientcmd "k8s.io/client-go/tools/clientcmd/api/v1"
	"sigs.k8s.io/yaml"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/terraform"
)

const (
	outputsFile = "outputs.json"
	// These keys of outputs.json are ours. The others are the platform's.
	endpointKey  = "apiEndpoint"
	bootstrapKey = "bootstrapAddress"
)

// record keeps what provisioning learned, for the user and for later waits.
func (c *creation) record(made platform.Provisioned) error {
	outputs := map[string]json.RawMessage{}
	if made.Outputs != nil {
		if err := json.Unmarshal(made.Outputs, &outputs); err != nil {
			return err
		}
	}
	for key, address := range map[string]string{endpointKey: made.Endpoint, bootstrapKey: made.Bootstrap} {
		if address != "" {
			outputs[key] = json.RawMessage(strconv.Quote(address))
		}
	}
	if len(outputs) == 0 {
		return nil
	}
	data, err := json.MarshalIndent(outputs, "", "  ")
	if err != nil {
		return err
	}
	if err := c.dir.WriteFile(outputsFile, append(data, '\n')); err != nil || !made.Unpublished {
		return err
	}
	kubeconfig, err := dialing(c.store.LastUsed(authID, kubeconfigFile), made.Endpoint)
	if err != nil {
		return err
	}
	return c.store.Amend(authID, kubeconfigFile, kubeconfig)
}

// addresses are our keys of outputs.json. Either may be empty.
type addresses struct {
	Endpoint  string `json:"apiEndpoint"`
	Bootstrap string `json:"bootstrapAddress"`
}

func (i *Installer) addresses() (found addresses, err error) {
	data, err := os.ReadFile(i.dir.Join(outputsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return found, nil
	} else if err != nil {
		return found, err
	}
	if err := json.Unmarshal(data, &found); err != nil {
		return found, fmt.Errorf("%s: %w; remove it, and `create cluster` writes it again", outputsFile, err)
	}
	return found, nil
}

// reaching has a kubeconfig dial the endpoint on record, so that nothing of ours depends on the user's DNS.
func (i *Installer) reaching(kubeconfig []byte) ([]byte, error) {
	known, err := i.addresses()
	if err != nil || known.Endpoint == "" {
		return kubeconfig, err
	}
	return dialing(kubeconfig, known.Endpoint)
}

// dialing points a kubeconfig at an endpoint in place of the API's name. A server that the user has changed stays.
func dialing(kubeconfig []byte, endpoint string) ([]byte, error) {
	var config clientcmd.Config
	if err := yaml.Unmarshal(kubeconfig, &config); err != nil {
		return nil, fmt.Errorf("%s: %w", kubeconfigFile, err)
	}
	for n := range config.Clusters {
		cluster := &config.Clusters[n].Cluster
		if server, err := url.Parse(cluster.Server); err == nil && strings.HasPrefix(server.Host, "api.") && cluster.TLSServerName == "" {
			cluster.Server, cluster.TLSServerName = "https://"+net.JoinHostPort(endpoint, strconv.Itoa(api.APIPort)), server.Hostname()
		}
	}
	return yaml.Marshal(config)
}

// provisioningFiles lists those that exist of the files that provisioning leaves outside the state.
func (i *Installer) provisioningFiles() []string {
	var names []string
	for _, name := range slices.Concat(terraform.Files(terraform.ClusterState), terraform.Files(terraform.BootstrapState), []string{outputsFile}) {
		if i.dir.Has(name) {
			names = append(names, name)
		}
	}
	return names
}

// tidy follows a platform's work, whether that failed or not.
func (i *Installer) tidy() {
	_ = os.RemoveAll(i.dir.Join(api.WorkFolder)) // the next run tries again
	for _, name := range i.provisioningFiles() {
		if err := i.dir.Give(name); err != nil {
			i.log.Warn(err)
		}
	}
}
