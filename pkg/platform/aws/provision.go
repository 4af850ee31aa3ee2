package aws

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strings"

	modules "github.com/installer/installer/data/terraform/aws"
	"github.com/installer/installer/internal/addon"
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
	AddonPolicies   map[string]string `json:"addon_policies"`
	HealthCheck     healthCheck       `json:"health_check"`
	Imports         []imported        `json:"imports"`
	Launch          bool              `json:"launch"`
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
	e, err := p.findApplied(ctx, cluster)
	if err != nil {
		return platform.Provisioned{}, err
	}
	a := e.account
	l, err := p.layOut(ctx, a, cluster)
	if err != nil {
		return platform.Provisioned{}, err
	}
	root, variables, err := p.prepare(ctx, e, cluster, l)
	if err != nil {
		return platform.Provisioned{}, err
	}
	if err := p.recoverFromKill(ctx, e, cluster); err != nil {
		return platform.Provisioned{}, err
	}
	if !e.inUse(cluster) {
		// The state is then whole before the first machine exists, and all that a later kill can lose of it can be imported.
		first := variables
		first.Launch = false
		if _, err := root.Apply(ctx, first, func(clusterOutputs) (*bootstrapVariables, error) { return nil, nil }); err != nil {
			return platform.Provisioned{}, err
		}
	}
	made, err := root.Apply(ctx, variables, func(made clusterOutputs) (*bootstrapVariables, error) {
		return p.prepareBootstrap(ctx, a, cluster, l, made)
	})
	if err != nil {
		return platform.Provisioned{}, l.explainCapacity(err)
	}
	if err := p.adjustGroups(ctx, a, cluster, l); err != nil {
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

// explainCapacity names the machines for which an apply has found no capacity.
func (l layout) explainCapacity(err error) error {
	for line := range strings.Lines(err.Error()) {
		for _, m := range append(l.Masters, l.Bootstrap) {
			address := tofu.Address(masterResource, m.Name)
			if m.Name == l.Bootstrap.Name {
				address = "aws_instance.bootstrap"
			}
			if strings.Contains(line, address) && strings.Contains(line, "InsufficientInstanceCapacity") {
				err = fmt.Errorf("%w\nAWS has no %s for %s in %s now. Try later, or start again with another type or other zones for the masters", err, m.Type, m.Name, m.Zone)
			}
		}
	}
	return err
}

// Plan implements platform.Planner.
func (p *Platform) Plan(ctx context.Context, cluster platform.Cluster) ([]string, error) {
	e, err := p.findApplied(ctx, cluster)
	if err != nil {
		return nil, err
	}
	l, err := p.layOut(ctx, e.account, cluster)
	if err != nil {
		return nil, err
	}
	root, variables, err := p.prepare(ctx, e, cluster, l)
	if err != nil {
		return nil, err
	}
	return root.Plan(ctx, variables, bootstrapPlan(cluster, l))
}

// prepare sets up the modules for the machines that exist. It changes nothing.
func (p *Platform) prepare(ctx context.Context, e existing, cluster platform.Cluster, l layout) (rootModules, clusterVariables, error) {
	root := p.modules(cluster)
	variables, err := variablesOf(cluster, l)
	if err != nil {
		return root, variables, err
	}
	if err := e.checkState(cluster, l); err != nil {
		return root, variables, err
	}
	if e.inUse(cluster) {
		root.Protected = isProtected
	}
	repair, err := e.repairState(ctx, cluster, l)
	root.Forget, variables.Imports = repair.forget, repair.imports
	return root, variables, err
}

type rootModules = tofu.Modules[clusterVariables, clusterOutputs, bootstrapVariables]

func (p *Platform) modules(cluster platform.Cluster) rootModules {
	return rootModules{Log: p.log, Cluster: cluster, Files: modules.FS, Provider: p.Name()}
}

// isProtected is true of the machines, and of what they or the kubeconfig cannot be moved from.
func isProtected(address string) bool {
	kind, _, _ := strings.Cut(address, ".")
	return slices.Contains([]string{
		"aws_instance", "aws_autoscaling_group", "aws_subnet", "aws_vpc", "aws_lb",
		"aws_security_group", "aws_iam_role", "aws_iam_instance_profile", "aws_route53_zone",
	}, kind)
}

func variablesOf(cluster platform.Cluster, l layout) (clusterVariables, error) {
	variables := clusterVariables{
		Account:         accountOf(cluster),
		InfraID:         cluster.Metadata.InfraID,
		Domain:          cluster.Config.ClusterDomain(),
		MachineNetworks: cluster.Site.MachineNetwork,
		UserData:        map[string][]byte{},
		AddonPolicies:   addonPolicies(cluster),
		HealthCheck:     targetHealthCheck,
		Launch:          true,
		layout:          l,
	}
	pools := []string{api.MasterPool}
	for _, g := range l.Groups {
		pools = append(pools, g.Pool)
	}
	for _, pool := range pools {
		config, err := os.ReadFile(platform.IgnitionFile(cluster.Dir, pool))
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

func addonPolicies(cluster platform.Cluster) map[string]string {
	policies := map[string]string{}
	for _, a := range addon.Among(addon.On(cluster.Config.Platform.Name(), cluster.Config.Addons)) {
		if rights := a.Rights(cluster.Metadata.InfraID); len(rights) > 0 {
			policies[a.Name] = string(rights)
		}
	}
	return policies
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
