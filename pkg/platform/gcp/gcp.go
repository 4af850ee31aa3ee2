// Package gcp is the platform of Google Cloud. OpenTofu creates a cluster, and calls to the APIs find and remove it.
package gcp

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/gcp/internal/google"
	"github.com/installer/installer/pkg/platform/gcp/internal/owned"
)

// Platform makes clusters with the user's application default credentials.
type Platform struct {
	log    logrus.FieldLogger
	client func() (*google.Client, error)
}

var (
	_ platform.Provisioner  = (*Platform)(nil)
	_ platform.Finder       = (*Platform)(nil)
	_ platform.SlowBalancer = (*Platform)(nil)
)

// New returns the platform.
func New(log logrus.FieldLogger) *Platform {
	return &Platform{log: log, client: sync.OnceValues(google.Open)}
}

// Name implements platform.Platform.
func (*Platform) Name() string { return "gcp" }

// Describe implements platform.Provisioner.
func (*Platform) Describe(config *installconfig.Config, metadata *api.Metadata) {
	settings := config.Platform.GCP
	metadata.GCP = &api.GCPMetadata{
		ProjectID: settings.ProjectID, Region: settings.Region, NetworkProjectID: settings.NetworkProjectID, ClusterDomain: config.ClusterDomain(),
	}
}

// BalancerDelay implements platform.SlowBalancer. The health checks of balancers.tf come every 5 seconds, wait 5, and must fail twice.
func (*Platform) BalancerDelay() time.Duration { return 15 * time.Second }

// Resources implements platform.Provisioner.
func (p *Platform) Resources(ctx context.Context, metadata api.Metadata) ([]platform.Resource, error) {
	if metadata.GCP == nil || metadata.GCP.ProjectID == "" {
		return nil, errors.New("metadata.json has no gcp.projectID: add the project that the cluster is in")
	}
	c, err := p.client()
	if err != nil {
		return nil, err
	}
	return owned.Resources(ctx, c, metadata.InfraID, *metadata.GCP)
}

// Locate implements platform.Finder.
func (*Platform) Locate(at platform.Location, metadata *api.Metadata) error {
	metadata.GCP = &api.GCPMetadata{ProjectID: at.Project}
	return checkLocation(at)
}

// Clusters implements platform.Finder.
func (p *Platform) Clusters(ctx context.Context, at platform.Location) ([]platform.Found, error) {
	if err := checkLocation(at); err != nil {
		return nil, err
	}
	c, err := p.client()
	if err != nil {
		return nil, err
	}
	return owned.Clusters(ctx, c, at.Project)
}

func checkLocation(at platform.Location) error {
	if err := at.Only("gcp", "--project"); err != nil || at.Project != "" {
		return err
	}
	return errors.New("platform gcp needs --project")
}
