package platform

import (
	"context"
	"net/netip"
	"os/exec"
	"time"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
)

// MachineManager is a Provisioner that acts on single machines. Its Provision deletes and
// replaces no master and no worker, and leaves alone those that Cluster.Machines lacks.
// None of these methods needs Cluster.Release.
type MachineManager interface {
	// Machines lists the masters and workers that carry the cluster's mark, also those that the directory never made.
	Machines(ctx context.Context, cluster Cluster) ([]Machine, error)
	// Start powers on the machines that exist and are stopped, with the gateway and the network
	// that they need. It makes no master or worker, passes over Cluster.LeaveOff, and returns the names of those that it started.
	Start(ctx context.Context, cluster Cluster) ([]string, error)
	// DeleteWorker removes a worker and its disks, and succeeds if it is gone already.
	// If Cluster.Machines still has it, the next Provision makes it again with the settings that it has there.
	DeleteWorker(ctx context.Context, cluster Cluster, worker Machine) error
}

// MasterManager is a MachineManager that can also delete a master, once that is no member of etcd any more.
type MasterManager interface {
	// DeleteMaster is as DeleteWorker. The next Provision takes the master out of balancers and DNS.
	DeleteMaster(ctx context.Context, cluster Cluster, master Machine) error
}

// Machine is a master or a worker that exists.
type Machine struct {
	// Name is that of its api.Machine. In a group it is the platform's own ID.
	Name string
	// Group is the name of the MachineSet, if the platform is a Grouper and this is a worker.
	Group string
	// ProviderID is the one that its Node has, where the platform gives one.
	ProviderID string
	// Address is the one in the machine network. It is zero where that is not known.
	Address netip.Addr
	Running bool
	// DiskLost is set on a machine that cannot boot again, as its system disk is gone.
	DiskLost bool
	// Created is zero where the platform does not say.
	Created time.Time
}

// TargetManager is a platform whose balancers are slow to notice that a node has gone, and can be told.
type TargetManager interface {
	// Targets names the places in balancers that a node has, but for those with no other healthy target.
	Targets(ctx context.Context, config *installconfig.Config, providerID string) ([]string, error)
	// Deregister returns when the node gets no new connection through those, and the open ones have had time to end.
	Deregister(ctx context.Context, config *installconfig.Config, providerID string, targets []string) error
	// Register undoes that, and returns when the balancers have checked the node's health.
	Register(ctx context.Context, config *installconfig.Config, providerID string, targets []string) error
}

// SlowBalancer is a platform whose balancer takes more than two seconds to notice that an API server is leaving.
type SlowBalancer interface {
	BalancerDelay() time.Duration
}

// Unbalanced is a platform whose kubeconfig dials one machine, and whose masters this host reaches directly when that is down.
type Unbalanced interface {
	DialsFirstMaster()
}

// Stopper is a MachineManager that can power machines off, so that Start brings them back with their disks.
type Stopper interface {
	MachineManager
	// Stop shuts the machines down at the same time, and returns when they are off. Some may be off already.
	Stop(ctx context.Context, cluster Cluster, machines []Machine) error
}

// GatewayStopper is a Stopper whose clusters have a machine that is no node. It is stopped last.
type GatewayStopper interface {
	StopGateway(ctx context.Context, cluster Cluster) error
}

// GatewayReplacer is a platform whose Provision heeds Cluster.ReplaceGateway.
type GatewayReplacer interface {
	// GatewayName is that of the machine which is no node. It is empty if the cluster has none.
	GatewayName(cluster Cluster) string
}

// Commander is a platform that can run a program on a machine, which is named with or without the infra ID.
type Commander interface {
	Command(ctx context.Context, metadata api.Metadata, machine string, terminal bool, args []string) (*exec.Cmd, error)
}
