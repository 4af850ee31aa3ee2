package workdir

import (
	"bytes"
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

	"github.com/installer/installer/internal/input"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/terraform"
)

const (
	OutputsFile = "outputs.json"
	// These keys of outputs.json are ours. The others are the platform's.
	endpointKey  = "apiEndpoint"
	bootstrapKey = "bootstrapAddress"
)

// RecordOutputs keeps what provisioning learned, for the user and for later waits.
func RecordOutputs(env *command.Env, store *asset.Store, made platform.Provisioned) error {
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
	if err := env.Dir.WriteFile(OutputsFile, append(data, '\n')); err != nil || !made.Unpublished {
		return err
	}
	kubeconfig, err := withEndpoint(store.LastUsed(graph.AuthID, graph.KubeconfigFile), made.Endpoint)
	if err != nil {
		return err
	}
	return store.Amend(graph.AuthID, graph.KubeconfigFile, kubeconfig)
}

// Addresses are our keys of outputs.json. Either may be empty.
type Addresses struct {
	Endpoint  string `json:"apiEndpoint"`
	Bootstrap string `json:"bootstrapAddress"`
}

func ReadAddresses(env *command.Env) (found Addresses, err error) {
	data, err := input.ReadFile(env.Dir.Join(OutputsFile), input.MaxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return found, nil
	} else if err != nil {
		return found, err
	}
	if err := json.Unmarshal(data, &found); err != nil {
		return found, fmt.Errorf("%s: %w; remove it, and `create cluster` writes it again", OutputsFile, err)
	}
	return found, nil
}

// Reaching has a kubeconfig dial the endpoint on record, so that nothing of ours depends on the user's DNS.
func Reaching(env *command.Env, kubeconfig []byte) ([]byte, error) {
	known, err := ReadAddresses(env)
	if err != nil || known.Endpoint == "" {
		return kubeconfig, err
	}
	return withEndpoint(kubeconfig, known.Endpoint)
}

// RecordedKubeconfig is Reaching for the state's copy of the kubeconfig.
func RecordedKubeconfig(env *command.Env, store *asset.Store) ([]byte, error) {
	return Reaching(env, store.LastUsed(graph.AuthID, graph.KubeconfigFile))
}

// withEndpoint points a kubeconfig at an endpoint in place of the API's name. A server that the user has changed stays.
func withEndpoint(kubeconfig []byte, endpoint string) ([]byte, error) {
	return editClusters(kubeconfig, func(cluster *clientcmd.Cluster) {
		if server, err := url.Parse(cluster.Server); err == nil && strings.HasPrefix(server.Host, "api.") && cluster.TLSServerName == "" {
			cluster.Server, cluster.TLSServerName = apiURL(endpoint), server.Hostname()
		}
	})
}

func apiURL(host string) string {
	return "https://" + net.JoinHostPort(host, strconv.Itoa(api.APIPort))
}

func editClusters(kubeconfig []byte, edit func(*clientcmd.Cluster)) ([]byte, error) {
	var config clientcmd.Config
	if err := yaml.Unmarshal(kubeconfig, &config); err != nil {
		return nil, fmt.Errorf("%s: %w", graph.KubeconfigFile, err)
	}
	for n := range config.Clusters {
		edit(&config.Clusters[n].Cluster)
	}
	return yaml.Marshal(config)
}

// ProvisioningFiles lists those that exist of the files that provisioning leaves outside the state.
func ProvisioningFiles(env *command.Env) []string {
	var names []string
	for _, name := range slices.Concat(terraform.Files(terraform.ClusterState), terraform.Files(terraform.BootstrapState), []string{OutputsFile}) {
		if env.Dir.Has(name) {
			names = append(names, name)
		}
	}
	return names
}

// Tidy follows a platform's work, whether that failed or not.
func Tidy(env *command.Env) {
	_ = os.RemoveAll(env.Dir.Join(api.WorkFolder)) // the next run tries again
	for _, name := range ProvisioningFiles(env) {
		if err := env.Dir.Give(name); err != nil {
			env.Log.Warn(err)
		}
	}
}

func Kubeconfig(env *command.Env) ([]byte, error) {
	data, err := input.ReadFile(env.Dir.Join(graph.KubeconfigFile), input.MaxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s, which `create ignition-configs` and `create cluster` write; check --dir", env.Dir.Path, graph.KubeconfigFile)
	} else if err != nil {
		return nil, err
	}
	return Reaching(env, data)
}

// ForgetBootstrap removes the Terraform files of a bootstrap machine that is gone, for the secrets in them.
func ForgetBootstrap(env *command.Env) error {
	var errs []error
	for _, name := range terraform.Files(terraform.BootstrapState) {
		errs = append(errs, os.RemoveAll(env.Dir.Join(name)))
	}
	return errors.Join(errs...)
}

// Trusting adds a CA to a kubeconfig that lacks it.
func Trusting(kubeconfig, ca []byte) ([]byte, error) {
	return editClusters(kubeconfig, func(cluster *clientcmd.Cluster) {
		if !bytes.Contains(cluster.CertificateAuthorityData, ca) {
			cluster.CertificateAuthorityData = slices.Concat(cluster.CertificateAuthorityData, ca)
		}
	})
}
