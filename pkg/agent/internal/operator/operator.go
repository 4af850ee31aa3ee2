// Package operator is the work that one master does for the whole cluster:
// approving certificates, labelling nodes, and reporting the cluster's health.
package operator

import (
	"context"
	"crypto/tls"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/installer/installer/internal/addon"
	"github.com/installer/installer/pkg/agent/internal/approver"
	"github.com/installer/installer/pkg/agent/internal/csi"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/agent/internal/vip"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// Operator is one master's candidate for that work.
type Operator struct {
	Log       logrus.FieldLogger
	Client    kube.Client
	Config    api.AgentConfig
	Self      string
	Masters   members.List
	Endpoints probe.Endpoints
	// Kubelets verifies kubelets' serving certificates.
	Kubelets *tls.Config

	// pools is set for each term.
	pools func() kube.PublishedPools
}

// Run stands for election, again after each lost term, until ctx ends.
func (o Operator) Run(ctx context.Context) error {
	for ctx.Err() == nil {
		elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
			Lock: &resourcelock.LeaseLock{
				LeaseMeta:  metav1.ObjectMeta{Name: api.ReporterLease, Namespace: metav1.NamespaceSystem},
				Client:     o.Client.CoordinationV1(),
				LockConfig: resourcelock.ResourceLockConfig{Identity: o.Self},
			},
			LeaseDuration: 15 * time.Second,
			RenewDeadline: 10 * time.Second,
			RetryPeriod:   2 * time.Second,
			// Another master then takes over at once. A lone master gets its own lease back anyway.
			ReleaseOnCancel: len(o.Masters) > 1,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(ctx context.Context) { o.Log.Infof("No longer leading: %v", o.lead(ctx)) },
				OnStoppedLeading: func() {},
			},
		})
		if err != nil {
			return err
		}
		elector.Run(ctx)
	}
	return context.Cause(ctx)
}

// lead returns only when the term ends.
func (o Operator) lead(ctx context.Context) error {
	forApprover, forRoles := make(chan struct{}, 1), make(chan struct{}, 1)
	nodes, err := o.Client.WatchNodes(ctx, forApprover, forRoles)
	if err != nil {
		return err
	}
	forReports := make(chan struct{}, 1)
	if o.pools, err = o.Client.WatchPublishedPools(ctx, forRoles, forReports); err != nil {
		return err
	}
	signer, err := pki.KubeletSigner.Load(api.PKIDir)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(func() error {
		return approver.Approver{Log: o.Log, Client: o.Client, Config: o.Config, Masters: o.Masters, Signer: signer, Nodes: nodes, Changed: forApprover}.Run(ctx)
	})
	group.Go(func() error {
		return loop.Keep(ctx, o.Log, "Setting roles", 2*time.Second, forRoles, func(ctx context.Context) error {
			return o.setRoles(ctx, nodes.List())
		})
	})
	group.Go(func() error {
		return loop.Keep(ctx, o.Log, "Issuing add-ons' certificates", time.Minute, nil, o.issueCertificates)
	})
	// A controller manager that starts before their Services exist deletes them.
	group.Go(func() error {
		return loop.Keep(ctx, o.Log, "Listing metrics endpoints", 30*time.Second, nil, o.listMetrics)
	})
	group.Go(func() error {
		return loop.Until(ctx, o.Log, "Removing the reports of add-ons that are off", o.forgetAddons)
	})
	group.Go(func() error { return vip.Assign(ctx, o.Log, o.Client, o.Config.ServiceAddresses, nodes.List) })
	for _, a := range addon.Among(o.Config.Addons) {
		if a.CSI != nil {
			group.Go(func() error { return csi.Run(ctx, o.Log, o.Client, *a.CSI) })
		}
	}
	group.Go(func() error { return o.watchGeneration(ctx, forReports) })
	group.Go(func() error { return o.keepReporting(ctx, nodes, forReports) })
	return group.Wait()
}
