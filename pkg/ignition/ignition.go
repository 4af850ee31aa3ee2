// Package ignition renders the configs from which machines boot.
package ignition

import (
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_3"
	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/coreos/ignition/v2/config/validate"

	"github.com/installer/installer/internal/poolsecret"
	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/pki"
)

// Cluster is what the configs are rendered from.
type Cluster struct {
	Config       *installconfig.Config
	Site         api.Site
	Release      api.Release
	Keys         pki.Keys
	ConfigServer pki.Pair
	Journal      pki.Pair
	// Pools has the masters first.
	Pools     []Pool
	Manifests []api.Manifest
	// BalancerDelay is how long the platform's balancer takes to notice that an API server is leaving. Zero suits our own.
	BalancerDelay time.Duration
}

// Pool is a role that machines can take.
type Pool struct {
	Name     string
	Token    string
	Replicas int
	Labels   map[string]string
	Taints   []installconfig.Taint
	// Kubelet is a part of a KubeletConfiguration.
	Kubelet  json.RawMessage
	Snippets []Snippet
}

// largestRole is well within what the node API takes.
const largestRole = 4_000_000

// Pools renders what a cluster must know of its roles.
func Pools(c Cluster) ([]api.Pool, error) {
	var pools []api.Pool
	for _, pool := range c.Pools {
		config, err := role(c, pool)
		if err != nil {
			return nil, err
		}
		if len(config) > largestRole {
			return nil, fmt.Errorf("the config of the pool %s comes to %d kB, and the limit is %d kB; "+
				"have snippets and MachineConfigs fetch large files by URL", pool.Name, len(config)/1000, largestRole/1000)
		}
		rendered := api.Pool{Name: pool.Name, Replicas: pool.Replicas, Labels: pool.Labels, TokenHash: api.HashToken(pool.Token), Config: config}
		// Agents that have no node API would drop these fields, and get another hash of the pools.
		if _, ok := c.Keys.Authorities[pki.NodeAPI]; ok {
			rendered.Revision, rendered.Rotation = revision.Revision(config).ID(), c.Keys.Rotation
			for _, taint := range pool.Taints {
				rendered.Taints = append(rendered.Taints, api.Taint(taint))
			}
		}
		pools = append(pools, rendered)
	}
	if _, err := poolsecret.Encode(pools); err != nil {
		return nil, err
	}
	return pools, nil
}

// Pointer renders <pool>.ign, which sends a machine to the config server.
func Pointer(clusterDomain string, rootCA []byte, pool Pool) ([]byte, error) {
	config := emptyConfig()
	config.Ignition.Config.Merge = []types.Resource{{
		Source:      util.StrToPtr(configServerURL(clusterDomain) + "/config/" + pool.Name),
		HTTPHeaders: types.HTTPHeaders{{Name: "Authorization", Value: util.StrToPtr("Bearer " + pool.Token)}},
	}}
	config.Ignition.Security.TLS.CertificateAuthorities = []types.Resource{{Source: dataURL(rootCA)}}
	return encode(config)
}

// Validate checks a config as Ignition will. Its errors give places, never contents.
func Validate(r io.Reader) error {
	text, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	_, report, err := v3_3.ParseCompatibleVersion(text)
	switch {
	case report.IsFatal():
		return fmt.Errorf("%w:\n%s", err, report)
	case err != nil:
		return fmt.Errorf("not an Ignition config of version 3.0.0 to 3.3.0: %w", err)
	}
	return nil
}

func emptyConfig() types.Config {
	return types.Config{Ignition: types.Ignition{Version: types.MaxVersion.String()}}
}

func encode(config types.Config) ([]byte, error) {
	if report := validate.ValidateWithContext(config, nil); report.IsFatal() {
		return nil, fmt.Errorf("rendered an invalid Ignition config:\n%s", report)
	}
	return json.Marshal(config)
}

func configServerURL(clusterDomain string) string {
	return fmt.Sprintf("https://api-int.%s:%d", clusterDomain, api.ConfigPort)
}
