package rollout

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/platform"
)

// changeMasters adds and removes masters one at a time. The directory records each before it is touched.
func (r Rollout) changeMasters(ctx context.Context) error {
	for _, step := range r.Plan.MasterSteps {
		do := r.removeMaster
		if step.Add {
			do = r.addMaster
		}
		if err := r.limited(ctx, func(ctx context.Context) error { return do(ctx, step) }); err != nil {
			return err
		}
	}
	return nil
}

// awaitMasters returns the masters once check accepts them.
func (r Rollout) awaitMasters(ctx context.Context, what string, check func([]plan.Master) error) (masters []plan.Master, err error) {
	var machines []platform.Machine
	if r.Machines != nil {
		fleet, err := r.Machines.Survey(ctx)
		if err != nil {
			return nil, err
		}
		machines = fleet.FoundMasters()
	}
	err = r.Cluster.AwaitNodes(ctx, what, func(ctx context.Context, nodes []live.Node) (err error) {
		if masters, err = plan.FindMasters(ctx, r.Agents, machines, nodes); err != nil {
			return err
		}
		return check(masters)
	})
	return masters, err
}

func (r Rollout) removeMaster(ctx context.Context, step plan.MasterStep) error {
	r.Log.Infof("Removing the master %s...", step.Name)
	// A machine that is still joining must not register after its member has gone.
	if err := r.invite(ctx, revision.Invitation{}); err != nil {
		return err
	}
	masters, err := r.awaitMasters(ctx, "waiting until the cluster can do without "+step.Name, func(masters []plan.Master) error {
		return checkRemovable(masters, step)
	})
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(masters, func(m plan.Master) bool { return m.Name == step.Name }); i >= 0 {
		if err := r.removeFromCluster(ctx, masters[i]); err != nil {
			return err
		}
		if err := r.deleteMaster(ctx, masters[i]); err != nil {
			return err
		}
	}
	return r.Record(func(last *workdir.LastChange) {
		if last.Deleted(step.Name); step.Stays {
			last.Joining = workdir.With(last.Joining, step.Name)
		}
	})
}

// checkRemovable fails while a master that works is needed.
func checkRemovable(masters []plan.Master, step plan.MasterStep) error {
	if step.Dead && !slices.ContainsFunc(masters, func(m plan.Master) bool { return m.Name == step.Name && m.Healthy }) {
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(masters), func(m plan.Master) bool { return m.Name == step.Name || !m.Votes() })
	var err error
	if len(others) == 0 {
		err = errors.New("there is no other master")
	} else if i := slices.IndexFunc(others, func(m plan.Master) bool { return m.Faults != nil }); i >= 0 {
		err = fmt.Errorf("%s: %s", others[i].Name, strings.Join(others[i].Faults, ", "))
	}
	if err != nil && step.Dead {
		return live.Final(fmt.Errorf("%s works again, and the cluster cannot do without it now (%w)", step.Name, err))
	}
	return err
}

// removeFromCluster moves a master's work to the others, and removes its member.
func (r Rollout) removeFromCluster(ctx context.Context, m plan.Master) error {
	if m.Healthy && m.Node.Name != "" {
		if err := errors.Join(r.Cluster.Cordon(ctx, m.Node.Name), r.deregister(ctx, m.Node), r.Cluster.Drain(ctx, m.Node)); err != nil {
			return err
		}
	}
	// From here on the master goes, even if the edit is undone.
	err := r.Record(func(last *workdir.LastChange) {
		last.Replacing, last.Masters = workdir.With(last.Replacing, m.Name), workdir.With(last.Masters, m.Name)
	})
	if err != nil {
		return err
	}
	if m.Healthy {
		r.Log.Infof("Stopping the control plane of %s...", m.Name)
		if err := r.Cluster.Retry(ctx, "stopping "+m.Name, func(ctx context.Context) error {
			// The API server's shutdown delay may outlast one attempt, and the node goes on by itself.
			return r.Agents.Leave(ctx, m.Member.Peer())
		}); err != nil {
			return err
		}
	}
	if m.Node.Name != "" {
		if err := r.Cluster.ForgetMaster(ctx, m.Node.Name); err != nil {
			return err
		}
	}
	if m.Member.ID == "" {
		return nil
	}
	r.Log.Infof("Removing %s from etcd...", m.Name)
	return r.Cluster.Retry(ctx, "removing the member "+m.Name, func(ctx context.Context) error { return r.Agents.RemoveMember(ctx, m.Member) })
}

func (r Rollout) deleteMaster(ctx context.Context, m plan.Master) error {
	if r.Machines == nil {
		r.Log.Warnf("%s is out of the cluster. Take it out of your balancer, and wipe its disks, which hold the cluster's keys", m.Name)
	} else if m.Machine.Name != "" {
		r.Log.Infof("Deleting the machine %s...", m.Name)
		if err := r.Machines.DeleteMaster(ctx, m.Machine); err != nil {
			return err
		}
	}
	if m.Node.Name == "" {
		return nil
	}
	// Until its member was gone, it could still register or lead.
	return r.Cluster.ForgetMaster(ctx, m.Node.Name)
}

func (r Rollout) invite(ctx context.Context, invitation revision.Invitation) error {
	return r.Cluster.Retry(ctx, "setting the masters' invitation", func(ctx context.Context) error { return r.Agents.Invite(ctx, invitation) })
}

func (r Rollout) addMaster(ctx context.Context, step plan.MasterStep) error {
	r.Log.Infof("Adding %s...", step.Name)
	var before []revision.Member
	err := r.Cluster.Retry(ctx, "asking for etcd's members", func(ctx context.Context) (err error) {
		before, err = r.Agents.Members(ctx)
		return err
	})
	if err != nil {
		return err
	}
	if err := r.Record(func(last *workdir.LastChange) { last.Joining = workdir.With(last.Joining, step.Name) }); err != nil {
		return err
	}
	deadline, _ := ctx.Deadline()
	token := rand.Text()
	if err := r.invite(ctx, revision.Invitation{TokenHash: api.HashToken(token), Lifetime: time.Until(deadline)}); err != nil {
		return err
	}
	file, err := r.WriteMasterConfig(token)
	if err != nil {
		return err
	}
	defer os.Remove(file)
	if r.Machines == nil {
		r.Log.Warnf("Boot one new master from %s, and add it to your balancer. The file works once, for %s", file, time.Until(deadline).Round(time.Minute))
	} else if err := r.Machines.AddMaster(ctx, step.Name); err != nil {
		return err
	}
	r.Log.Infof("Waiting for %s to join...", step.Name)
	if _, err := r.awaitMasters(ctx, "waiting for "+step.Name, func(masters []plan.Master) error { return checkJoined(masters, before) }); err != nil {
		return err
	}
	if err := r.invite(ctx, revision.Invitation{}); err != nil {
		return err
	}
	return r.Record(func(last *workdir.LastChange) { last.Joining = workdir.Without(last.Joining, step.Name) })
}

func checkJoined(masters []plan.Master, before []revision.Member) error {
	i := slices.IndexFunc(masters, func(m plan.Master) bool {
		return m.Member.ID != "" && !slices.ContainsFunc(before, func(old revision.Member) bool { return old.ID == m.Member.ID })
	})
	switch {
	case i < 0:
		return errors.New("it has not registered")
	case !masters[i].Votes():
		return errors.New("its etcd member is catching up")
	case masters[i].Faults != nil:
		return errors.New("its control plane is starting")
	case !masters[i].Node.Ready || masters[i].Node.Pool != api.MasterPool:
		return errors.New("its Node is not Ready")
	}
	return nil
}
