package aws

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/installer/installer/pkg/api"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/aws/internal/account"
	"github.com/installer/installer/pkg/platform/aws/internal/sweep"
	"github.com/installer/installer/pkg/platform/internal/tofu"
	"github.com/installer/installer/pkg/terraform"
)

// findApplied is findExisting for a run that may apply.
func (p *Platform) findApplied(ctx context.Context, cluster platform.Cluster) (existing, error) {
	e, err := p.findExisting(ctx, cluster)
	if err != nil {
		return e, err
	}
	applied, err := p.modules(cluster).Applied()
	if err != nil {
		return e, err
	}
	recorded, err := tofu.ClusterState(cluster.Dir).IDs()
	e.launched = applied.Launch && len(recorded) > 0
	return e, err
}

// inUse is false only for an install that has not got as far as its first machine.
func (e existing) inUse(cluster platform.Cluster) bool {
	return cluster.BootstrapGone || e.launched || len(e.instances) > 0 || len(e.groups) > 0
}

// checkState refuses a state that cannot be repaired. OpenTofu would make the masters and their network a second time.
func (e existing) checkState(cluster platform.Cluster, l layout) error {
	known, err := terraform.ReadRecords(cluster.Dir)
	if err != nil {
		return err
	}
	var unrecorded []string
	// A running cluster's masters come and go, and repairState takes in those that are newer than the state.
	importable := e.launched || known != "" && (cluster.BootstrapGone || cluster.Restoring)
	for _, instance := range e.instances {
		if m, ok := e.machineOf(cluster, instance); ok && m.Group == "" && !importable && known.Lack(*instance.InstanceId) {
			unrecorded = append(unrecorded, fmt.Sprintf("instance %s (%s)", *instance.InstanceId, m.Name))
		}
	}
	for _, id := range l.subnets {
		if known.Lack(id) {
			unrecorded = append(unrecorded, "subnet "+id)
		}
	}
	// A group can be imported, but not the network that it stands in.
	if known == "" {
		for _, g := range e.groups {
			unrecorded = append(unrecorded, "autoscaling group "+*g.AutoScalingGroupName)
		}
	}
	return tofu.RefuseUnrecorded(unrecorded,
		"bring that file from the directory that made the cluster or, if the install never finished, run `destroy cluster` and start again")
}

// recoverFromKill removes what a killed apply made, if no machine can be using it.
// The next apply would make twice what the state lacks, or fail on its name.
func (p *Platform) recoverFromKill(ctx context.Context, e existing, cluster platform.Cluster) error {
	state := tofu.ClusterState(cluster.Dir)
	switch {
	case !state.WasKilled(), e.launched && !cluster.BootstrapGone:
		return nil
	case e.inUse(cluster):
		p.log.Warnf("The last run was killed, so %s may lack its newest resources. If this run finds a name taken, delete what has it", terraform.ClusterState)
		return nil
	}
	p.log.Info("The last run was killed before it made a machine, and its state may lag. Removing what it made, to start again...")
	s, err := sweep.New(e.account, cluster.Metadata)
	if err != nil {
		return err
	}
	return state.StartOver(ctx, p.log, func(ctx context.Context) ([]platform.Resource, error) {
		all, err := s.List(ctx)
		// A directory that was copied during an apply looks killed, while the original goes on.
		if slices.ContainsFunc(all, func(r platform.Resource) bool { return r.Kind == sweep.KindInstance || r.Kind == sweep.KindGroup }) {
			return nil, errors.New("the cluster has machines now: let the other `create cluster` finish, and use its directory")
		}
		return all, err
	})
}

func (m machine) is(instance ec2types.Instance) bool {
	return tagValue(instance.Tags, "Name") == m.Name
}

// bootTime is far more than a bootstrap machine takes to fetch its files and serve.
const bootTime = 10 * time.Minute

// bootstrapIsStuck is true of a bootstrap machine that has run for long and is silent, while nothing serves configs. Its URLs may have expired.
func bootstrapIsStuck(ctx context.Context, a *account.Account, infraID string, bootstrap machine, configTargets string) (bool, error) {
	instances, err := ownInstances(ctx, a, infraID)
	n := slices.IndexFunc(instances, func(i ec2types.Instance) bool {
		return bootstrap.is(i) && i.State.Name == ec2types.InstanceStateNameRunning && time.Since(sdk.ToTime(i.LaunchTime)) > bootTime
	})
	if n < 0 {
		return false, err
	}
	// The node API listens once Ignition has fetched its config, and still does after the masters have taken over.
	dialer := net.Dialer{Timeout: 10 * time.Second}
	if conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(addressOf(instances[n]), strconv.Itoa(api.JournalPort))); err == nil {
		return false, conn.Close()
	}
	health, err := a.ELB.DescribeTargetHealth(ctx, &elb.DescribeTargetHealthInput{TargetGroupArn: &configTargets})
	return err == nil && !slices.ContainsFunc(health.TargetHealthDescriptions, func(t elbtypes.TargetHealthDescription) bool {
		return t.TargetHealth == nil || t.TargetHealth.State != elbtypes.TargetHealthStateEnumUnhealthy
	}), err
}

// clearKilledBootstrap removes the bootstrap resources, unless the machine is in the balancer.
// That is an apply's last step: after it nothing is missing, and masters may depend on the machine.
func (p *Platform) clearKilledBootstrap(ctx context.Context, a *account.Account, cluster platform.Cluster) (serving bool, err error) {
	list := bootstrapResources(a, cluster)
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

func bootstrapResources(a *account.Account, cluster platform.Cluster) platform.Lister {
	s, invalid := sweep.New(a, cluster.Metadata)
	return func(ctx context.Context) ([]platform.Resource, error) {
		if invalid != nil {
			return nil, invalid
		}
		all, err := s.List(ctx)
		return slices.DeleteFunc(all, func(r platform.Resource) bool { return !r.Bootstrap }), err
	}
}
