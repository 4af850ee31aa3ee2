package installconfig

import (
	"errors"
	"strings"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
	"github.com/installer/installer/pkg/installconfig/internal/yamltree"
)

const (
	bootstrapConfigDeleted = "the bootstrap machine's config is always deleted"
	tagsEverywhere         = "userTags go on all that the installer makes"
	ownZone                = "a cluster gets a private zone of its own"
	ownRoles               = "the installer makes the machines' roles"
)

var (
	awsExtraKeys = []schema.Extra{
		{Name: "amiID", Current: "defaultMachinePlatform.amiID"},
		{Name: "bestEffortDeleteIgnition", Notice: bootstrapConfigDeleted},
		{Name: "experimentalPropagateUserTags", Notice: tagsEverywhere},
		{Name: "hostedZone", Refusal: ownZone},
		{Name: "hostedZoneRole", Refusal: ownZone},
		{Name: "ipFamily", Harmless: []string{"IPv4"}, Refusal: "clusters have no IPv6"},
		{Name: "lbType", Notice: "ingress always has a network load balancer"},
		{Name: "preserveBootstrapIgnition", Notice: bootstrapConfigDeleted},
		{Name: "propagateUserTags", Notice: tagsEverywhere},
		{Name: "publicIpv4Pool", Refusal: "public addresses come from Amazon's pool"},
		{Name: "userProvisionedDNS", Harmless: []string{"Disabled"}, Refusal: "the cluster's names are in Route 53"},
		{Name: "vpc", Current: "subnets", Convert: subnetsOf, Notice: "the `id` of each of its `subnets`, which may have no `roles`"},
	}
	awsPoolExtraKeys = []schema.Extra{
		{Name: "cpuOptions", Harmless: []string{"confidentialCompute: Disabled"}, Refusal: "instances have the CPU options of their type"},
		{Name: "hostPlacement", Harmless: []string{"affinity: AnyAvailable"}, Refusal: "instances do not run on dedicated hosts"},
		{Name: "iamProfile", Refusal: ownRoles},
		{Name: "iamRole", Refusal: ownRoles},
		{Name: "metadataService", Notice: "instances always require IMDSv2"},
		{Name: "nonRootVolumes", Refusal: "an instance has only its root volume"},
	}
	awsRootVolumeExtraKeys = []schema.Extra{
		{Name: "throughput", Harmless: []string{"125"}, Refusal: "a volume has the default throughput of its type"},
	}
)

// subnetsOf turns `vpc: {subnets: [{id: a}]}` into `[a]`.
func subnetsOf(vpc *yamltree.Node) (*yamltree.Node, error) {
	malformed := errors.New("must hold only subnets, a list whose entries each have an id")
	ids := &yamltree.Node{Kind: yamltree.List, Line: vpc.Line}
	if vpc.Kind != yamltree.Mapping {
		return nil, malformed
	}
	for _, subnets := range vpc.Children {
		if !strings.EqualFold(subnets.Key, "subnets") || subnets.Kind != yamltree.List && !subnets.Empty() {
			return nil, malformed
		}
		for _, subnet := range subnets.Children {
			before := len(ids.Children)
			for _, entry := range subnet.Children {
				switch key := strings.ToLower(entry.Key); {
				case key == "id":
					ids.Children = append(ids.Children, entry)
				case key != "roles":
					return nil, malformed
				case len(entry.Children) > 0:
					return nil, errors.New("the roles of subnets are not supported: machines go in the private ones, and public balancers in the public ones; remove roles")
				}
			}
			if len(ids.Children) != before+1 {
				return nil, malformed
			}
		}
	}
	return ids, nil
}
