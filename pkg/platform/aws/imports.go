package aws

import (
	"context"
	"fmt"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/aws/internal/account"
	"github.com/installer/installer/pkg/platform/internal/tofu"
)

// The resources of the cluster module that a change to a running cluster can add. Each has a block in imports.tf.
const (
	masterResource      = "aws_instance.master"
	groupResource       = "aws_autoscaling_group.worker"
	templateResource    = "aws_launch_template.worker"
	groupRuleResource   = "aws_vpc_security_group_ingress_rule.from_group"
	addressRuleResource = "aws_vpc_security_group_ingress_rule.from_address"
	targetsResource     = "aws_lb_target_group.cluster"
	listenerResource    = "aws_lb_listener.cluster"
)

// nodeAPIListener is the key of the node API's listener and target group in balancers.tf.
const nodeAPIListener = "node"

// imported is a resource that exists. The cluster module takes it into its state, if it has a place for it.
type imported struct {
	Resource string `json:"resource"`
	Key      string `json:"key"`
	ID       string `json:"id"`
}

// stateRepair is what brings the state up to date, after another copy of the directory or a killed run has changed the cluster.
type stateRepair struct {
	imports []imported
	forget  []string
}

func (e existing) repairState(ctx context.Context, cluster platform.Cluster, l layout) (stateRepair, error) {
	repair := stateRepair{imports: []imported{}}
	if !e.launched && len(e.instances) == 0 && len(e.groups) == 0 {
		return repair, nil
	}
	recorded, err := tofu.ClusterState(cluster.Dir).IDs()
	if err != nil {
		return repair, err
	}
	var found []imported
	for _, g := range e.groups {
		// The group of a removed pool is left to adjustGroups.
		if name := *g.AutoScalingGroupName; l.hasGroup(name) {
			found = append(found, imported{groupResource, name, name})
		} else {
			repair.forget = append(repair.forget, tofu.Address(groupResource, name), tofu.Address(templateResource, name))
		}
	}
	for _, instance := range e.instances {
		if m, ok := e.machineOf(cluster, instance); ok && m.Group == "" {
			found = append(found, imported{masterResource, m.Name, *instance.InstanceId})
		}
	}
	for _, find := range []func(context.Context, *account.Account, string) ([]imported, error){findTemplates, findRules, findNodeAPIRoute} {
		more, err := find(ctx, e.account, cluster.Metadata.InfraID)
		if err != nil {
			return repair, fmt.Errorf("comparing the Terraform state with the account: %w", err)
		}
		found = append(found, more...)
	}
	for _, r := range found {
		if address := tofu.Address(r.Resource, r.Key); recorded[address] != r.ID {
			repair.imports, repair.forget = append(repair.imports, r), append(repair.forget, address)
		}
	}
	return repair, nil
}

func ownedBy(infraID string) []ec2types.Filter {
	return []ec2types.Filter{filter("tag:"+clusterTag(infraID), owned)}
}

func findTemplates(ctx context.Context, a *account.Account, infraID string) ([]imported, error) {
	pages := ec2.NewDescribeLaunchTemplatesPaginator(a.EC2, &ec2.DescribeLaunchTemplatesInput{Filters: ownedBy(infraID)})
	return account.All(ctx, pages, func(page *ec2.DescribeLaunchTemplatesOutput) (found []imported) {
		for _, template := range page.LaunchTemplates {
			found = append(found, imported{templateResource, *template.LaunchTemplateName, *template.LaunchTemplateId})
		}
		return found
	})
}

// findRules goes by a rule's description, which is its key in security.tf.
func findRules(ctx context.Context, a *account.Account, infraID string) ([]imported, error) {
	pages := ec2.NewDescribeSecurityGroupRulesPaginator(a.EC2, &ec2.DescribeSecurityGroupRulesInput{Filters: ownedBy(infraID)})
	return account.All(ctx, pages, func(page *ec2.DescribeSecurityGroupRulesOutput) (found []imported) {
		for _, rule := range page.SecurityGroupRules {
			resource := addressRuleResource
			if rule.ReferencedGroupInfo != nil {
				resource = groupRuleResource
			}
			if !sdk.ToBool(rule.IsEgress) {
				found = append(found, imported{resource, sdk.ToString(rule.Description), *rule.SecurityGroupRuleId})
			}
		}
		return found
	})
}

// findNodeAPIRoute looks for the one listener that a cluster may have gained since its install.
func findNodeAPIRoute(ctx context.Context, a *account.Account, infraID string) ([]imported, error) {
	groups, err := a.ELB.DescribeTargetGroups(ctx, &elb.DescribeTargetGroupsInput{Names: []string{infraID + "-" + nodeAPIListener}})
	if account.HasCode(err, "TargetGroupNotFound") {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var found []imported
	for _, group := range groups.TargetGroups {
		found = append(found, imported{targetsResource, nodeAPIListener, *group.TargetGroupArn})
		for _, balancer := range group.LoadBalancerArns {
			pages := elb.NewDescribeListenersPaginator(a.ELB, &elb.DescribeListenersInput{LoadBalancerArn: &balancer})
			listeners, err := account.All(ctx, pages, func(page *elb.DescribeListenersOutput) []elbtypes.Listener { return page.Listeners })
			if err != nil {
				return nil, err
			}
			for _, listener := range listeners {
				if sdk.ToInt32(listener.Port) == api.JournalPort {
					found = append(found, imported{listenerResource, nodeAPIListener, *listener.ListenerArn})
				}
			}
		}
	}
	return found, nil
}
