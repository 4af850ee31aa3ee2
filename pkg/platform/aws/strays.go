package aws

import (
	"context"
	"fmt"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/aws/internal/account"
	"github.com/installer/installer/pkg/platform/aws/internal/sweep"
	"github.com/installer/installer/pkg/platform/internal/tofu"
	"github.com/installer/installer/pkg/terraform"
)

// clearStrays deals with what an apply made and the state lacks. The next would make it twice, or fail on its name.
func (p *Platform) clearStrays(ctx context.Context, a *account.Account, cluster platform.Cluster, l layout) error {
	instances, err := ownInstances(ctx, a, cluster.Metadata.InfraID)
	if err != nil {
		return err
	}
	known, err := terraform.ReadRecords(cluster.Dir)
	if err != nil {
		return err
	}
	const advice = "put back the state that does or, if the install never finished, run `destroy cluster` and start again"
	if err := tofu.RefuseUnrecorded(l.unrecordedMasters(instances, known), advice); err != nil {
		return err
	}

	state := tofu.ClusterState(cluster.Dir)
	switch {
	case !state.WasKilled():
		return nil
	case len(instances) > 0 || cluster.BootstrapGone:
		p.log.Warnf("The last run was killed, so %s may lack its newest resources. If this run finds a name taken, delete what has it", terraform.ClusterState)
		return nil
	}
	p.log.Info("The last run was killed before it made a machine, and its state may lag. Removing what it made, to start again...")
	s, err := sweep.New(a, cluster.Metadata)
	if err != nil {
		return err
	}
	return state.StartOver(ctx, p.log, s.List)
}

func (l layout) unrecordedMasters(instances []ec2types.Instance, known terraform.Records) (strays []string) {
	for _, master := range l.Masters {
		for _, instance := range instances {
			if master.is(instance) && known.Lack(*instance.InstanceId) {
				strays = append(strays, fmt.Sprintf("instance %s (%s)", *instance.InstanceId, master.Name))
			}
		}
	}
	return strays
}

func (m machine) is(instance ec2types.Instance) bool {
	return slices.ContainsFunc(instance.Tags, func(tag ec2types.Tag) bool {
		return sdk.ToString(tag.Key) == "Name" && sdk.ToString(tag.Value) == m.Name
	})
}

// clearKilledBootstrap removes the bootstrap resources, unless the machine is in the balancer.
// That is an apply's last step: after it nothing is missing, and masters may depend on the machine.
func (p *Platform) clearKilledBootstrap(ctx context.Context, a *account.Account, cluster platform.Cluster) (serving bool, err error) {
	s, err := sweep.New(a, cluster.Metadata)
	if err != nil {
		return false, err
	}
	list := func(ctx context.Context) ([]platform.Resource, error) {
		all, err := s.List(ctx)
		return slices.DeleteFunc(all, func(r platform.Resource) bool { return !r.Bootstrap }), err
	}
	made, err := list(ctx)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(made, func(r platform.Resource) bool { return r.Kind == sweep.KindTarget }) {
		return true, nil
	}
	p.log.Info("The last run was killed while it made the bootstrap resources. Removing them, to make them again...")
	return false, tofu.BootstrapState(cluster.Dir).StartOver(ctx, p.log, list)
}
