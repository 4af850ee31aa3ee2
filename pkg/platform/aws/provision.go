package aws

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	modules "github.com/installer/installer/data/terraform/aws"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/internal/tofu"
)

// maxUserData is EC2's limit, before base64.
const maxUserData = 16 << 10

// clusterVariables and clusterOutputs are described in data/terraform/aws/cluster.
type clusterVariables struct {
	Account         accountVariables  `json:"account"`
	InfraID         string            `json:"infra_id"`
	Domain          string            `json:"domain"`
	MachineNetworks []netip.Prefix    `json:"machine_networks"`
	UserData        map[string][]byte `json:"user_data"`
	layout
}

type accountVariables struct {
	Region    string            `json:"region"`
	Endpoints map[string]string `json:"endpoints"`
	Tags      map[string]string `json:"tags"`
}

type clusterOutputs struct {
	VPC            string            `json:"vpc_id"`
	PrivateSubnets map[string]string `json:"private_subnet_ids"`
	PublicSubnets  map[string]string `json:"public_subnet_ids"`
	SecurityGroups map[string]string `json:"security_group_ids"`
	TargetGroups   map[string]string `json:"target_group_arns"`
	Groups         []string          `json:"autoscaling_group_names"`
	Roles          map[string]string `json:"role_names"`
	PrivateZone    string            `json:"private_zone_id"`
	APIHost        string            `json:"api_host"`
}

// Provision implements platform.Provisioner. The bootstrap machine comes last, so that its
// URLs are fresh when it boots: until then the other machines keep asking for their configs.
func (p *Platform) Provision(ctx context.Context, cluster platform.Cluster) (platform.Provisioned, error) {
	a, err := p.open(ctx, cluster.Config.Platform.AWS)
	if err != nil {
		return platform.Provisioned{}, err
	}
	l, err := p.layOut(ctx, a, cluster)
	if err != nil {
		return platform.Provisioned{}, err
	}
	variables, err := variablesOf(cluster, l)
	if err != nil {
		return platform.Provisioned{}, err
	}
	if err := p.clearStrays(ctx, a, cluster, l); err != nil {
		return platform.Provisioned{}, err
	}
	made, err := p.modules(cluster).Apply(ctx, variables, func(made clusterOutputs) (*bootstrapVariables, error) {
		return p.prepareBootstrap(ctx, a, cluster, l, made)
	})
	if err != nil {
		return platform.Provisioned{}, err
	}
	if err := p.resize(ctx, a, cluster.Metadata.InfraID, l.Groups); err != nil {
		return platform.Provisioned{}, err
	}
	result := platform.Provisioned{Endpoint: made.APIHost, Unpublished: !l.published()}
	if !cluster.BootstrapGone {
		if result.Bootstrap, err = bootstrapAddress(ctx, a, cluster.Metadata.InfraID, l.Bootstrap); err != nil {
			return result, err
		}
	}
	result.Outputs, err = json.Marshal(made)
	return result, err
}

// Plan implements platform.Planner.
func (p *Platform) Plan(ctx context.Context, cluster platform.Cluster) ([]string, error) {
	a, err := p.open(ctx, cluster.Config.Platform.AWS)
	if err != nil {
		return nil, err
	}
	l, err := p.layOut(ctx, a, cluster)
	if err != nil {
		return nil, err
	}
	variables, err := variablesOf(cluster, l)
	if err != nil {
		return nil, err
	}
	return p.modules(cluster).Plan(ctx, variables, bootstrapPlan(cluster, l))
}

type rootModules = tofu.Modules[clusterVariables, clusterOutputs, bootstrapVariables]

func (p *Platform) modules(cluster platform.Cluster) rootModules {
	return rootModules{Log: p.log, Cluster: cluster, Files: modules.FS, Provider: p.Name(), Irreplaceable: isIrreplaceable}
}

// isIrreplaceable is true of the masters, and of what they or the kubeconfig cannot be moved from.
func isIrreplaceable(address string) bool {
	kind, _, _ := strings.Cut(address, ".")
	return slices.Contains([]string{"aws_instance", "aws_subnet", "aws_vpc", "aws_lb"}, kind)
}

func variablesOf(cluster platform.Cluster, l layout) (clusterVariables, error) {
	variables := clusterVariables{
		Account:         accountOf(cluster),
		InfraID:         cluster.Metadata.InfraID,
		Domain:          cluster.Config.ClusterDomain(),
		MachineNetworks: cluster.Site.MachineNetwork,
		UserData:        map[string][]byte{},
		layout:          l,
	}
	pools := []string{api.MasterPool}
	for _, g := range l.Groups {
		pools = append(pools, g.Pool)
	}
	for _, pool := range pools {
		config, err := os.ReadFile(filepath.Join(cluster.Dir, pool+".ign"))
		if err != nil {
			return variables, err
		}
		if len(config) > maxUserData {
			return variables, fmt.Errorf("%s.ign has %d bytes, and EC2 takes %d of user data; host what you added, and merge it by its URL",
				pool, len(config), maxUserData)
		}
		variables.UserData[pool] = config
	}
	return variables, nil
}

// accountOf tags everything with the user's tags, and with all that metadata.json finds the cluster by.
func accountOf(cluster platform.Cluster) accountVariables {
	settings := cluster.Config.Platform.AWS
	variables := accountVariables{Region: settings.Region, Endpoints: map[string]string{}, Tags: map[string]string{}}
	for _, endpoint := range settings.ServiceEndpoints {
		variables.Endpoints[endpoint.Name] = endpoint.URL
	}
	maps.Copy(variables.Tags, settings.UserTags)
	for _, mark := range cluster.Metadata.AWS.Identifier {
		maps.Copy(variables.Tags, mark)
	}
	return variables
}
