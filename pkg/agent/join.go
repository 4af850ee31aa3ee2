package agent

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/google/renameio/v2"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/configserver"
	"github.com/installer/installer/pkg/agent/internal/converge"
	"github.com/installer/installer/pkg/agent/internal/etcd"
	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// invitationToken is empty on a master that came with the cluster, or has its vote.
func invitationToken() string {
	token, _ := os.ReadFile(revision.InvitedFile)
	return string(token)
}

// joinMasters returns the member list: the saved one, or at first boot that of the machine which served the config.
func (m machine) joinMasters(ctx context.Context) (members.List, error) {
	masters, err := members.Load(membersFile)
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(masters, m.self):
		return masters, nil
	case masters != nil:
		return nil, fmt.Errorf("this machine is now %s at %s, but a master must keep its name and address: %s", m.self.Name, m.self.Address, masters.InitialCluster())
	}

	address, err := os.ReadFile(api.BootstrapAddressFile)
	if err != nil {
		return nil, err
	}
	config, err := pki.Root.ClientConfig(api.PKIDir, etcdClient.path(api.PKIDir))
	if err != nil {
		return nil, err
	}
	config.ServerName = m.config.InternalName()
	server := configserver.NewClient("https://"+net.JoinHostPort(string(address), strconv.Itoa(api.ConfigPort)), invitationToken(), config)
	what := "Registering with the bootstrap machine"
	if invitationToken() != "" {
		what = "Registering with the masters"
	}
	err = loop.Until(ctx, m.log, what, func(ctx context.Context) (err error) {
		masters, err = members.Register(ctx, server, m.self)
		return err
	})
	if err != nil {
		return nil, err
	}
	return masters, masters.Save(membersFile)
}

func (m machine) startControlPlane(ctx context.Context, masters members.List, endpoints probe.Endpoints) error {
	if err := m.startEtcd(ctx, masters); err != nil {
		return err
	}
	if err := m.await(ctx, "etcd", endpoints.Etcd); err != nil {
		return err
	}
	if err := errors.Join(converge.Node{}.NoteData(), host.Start(ctx, "kube-apiserver")); err != nil {
		return err
	}
	if err := m.await(ctx, "kube-apiserver", endpoints.API); err != nil {
		return err
	}
	units := []string{"kube-controller-manager", "kube-scheduler"}
	for _, unit := range units {
		if err := m.releaseOwnLease(ctx, unit); err != nil {
			m.log.Infof("The lease of %s is left to expire: %v", unit, err)
		}
	}
	return host.Start(ctx, units...)
}

// releaseOwnLease spares a unit the 15 seconds that it would wait for its own process from before a boot.
func (m machine) releaseOwnLease(ctx context.Context, unit string) error {
	client, err := connectAsAgent(api.OwnAPI)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, probe.Timeout)
	defer cancel()
	leases := client.CoordinationV1().Leases(metav1.NamespaceSystem)
	lease, err := leases.Get(ctx, unit, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	// A process that takes the lease after this check makes the update fail.
	if holder := lease.Spec.HolderIdentity; holder == nil || !strings.HasPrefix(*holder, m.self.Name+"_") || !host.HasNoProcess(ctx, unit) {
		return nil
	}
	lease.Spec.HolderIdentity = nil
	_, err = leases.Update(ctx, lease, metav1.UpdateOptions{})
	return err
}

func (m machine) await(ctx context.Context, unit string, health probe.Endpoint) error {
	err := loop.Until(ctx, m.log, "Waiting for "+unit, func(ctx context.Context) error { return health.Check(ctx, m.self.Address) })
	if err == nil {
		m.log.Infof("%s is ready", unit)
	}
	return err
}

// startEtcd returns when this master's member runs, and has a vote.
func (m machine) startEtcd(ctx context.Context, masters members.List) error {
	err := loop.Until(ctx, m.log, "Not starting etcd", func(context.Context) error {
		if (converge.Node{}).DataLost() {
			return errors.New("its data is gone; `replace machine` or `restore cluster` mends that")
		}
		return nil
	})
	if err != nil {
		return err
	}
	invited, env := invitationToken() != "", "MEMBERS="+masters.InitialCluster()+"\n"
	if invited {
		env += "ETCD_INITIAL_CLUSTER_STATE=existing\n"
	}
	if err := renameio.WriteFile(api.ConfigDir+"/members.env", []byte(env), 0o644); err != nil {
		return err
	}
	if len(masters) == 1 {
		// A lone member is sure of its quorum, so the API server can load while it waits out an election timeout.
		return host.Start(ctx, "etcd", "kube-apiserver")
	}
	if err := host.Start(ctx, "etcd"); err != nil || !invited {
		return err
	}
	err = loop.Until(ctx, m.log, "Catching up with etcd", func(ctx context.Context) error {
		quorum, err := etcd.Reach(ctx, etcd.Others(masters))
		if err != nil {
			return err
		}
		return quorum.Promote(ctx, m.self.Address)
	})
	if err != nil {
		return err
	}
	return os.Remove(revision.InvitedFile)
}
