package aws

import (
	"context"
	"errors"
	"time"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/aws/internal/sweep"
	"github.com/installer/installer/pkg/platform/internal/pause"
)

var (
	_ platform.Provisioner = (*Platform)(nil)
	_ platform.Finder      = (*Platform)(nil)
)

// listingLag is the pause before an empty listing is confirmed: AWS lists a new resource only after some seconds.
const listingLag = 5 * time.Second

// sweeps keeps, by infra ID, what one round of a destroy has learned for the next.
type sweeps map[string]*sweep.Sweep

// Resources implements platform.Provisioner.
func (p *Platform) Resources(ctx context.Context, metadata api.Metadata) ([]platform.Resource, error) {
	if p.sweeps[metadata.InfraID] == nil {
		s, err := p.newSweep(ctx, metadata)
		if err != nil {
			return nil, err
		}
		p.sweeps = sweeps{metadata.InfraID: s}
	}
	s := p.sweeps[metadata.InfraID]
	if found, err := s.List(ctx); err != nil || len(found) > 0 {
		return found, err
	}
	if err := pause.For(ctx, listingLag); err != nil {
		return nil, err
	}
	return s.List(ctx)
}

func (p *Platform) newSweep(ctx context.Context, metadata api.Metadata) (*sweep.Sweep, error) {
	if metadata.AWS == nil || metadata.AWS.Region == "" {
		return nil, errors.New("metadata.json has no aws.region: add the region that the cluster is in")
	}
	settings := &installconfig.AWS{Region: metadata.AWS.Region}
	for _, endpoint := range metadata.AWS.ServiceEndpoints {
		settings.ServiceEndpoints = append(settings.ServiceEndpoints, installconfig.AWSServiceEndpoint(endpoint))
	}
	a, err := p.open(ctx, settings)
	if err != nil {
		return nil, err
	}
	return sweep.New(a, metadata)
}

// Locate implements platform.Finder.
func (*Platform) Locate(at platform.Location, metadata *api.Metadata) error {
	metadata.AWS = &api.AWSMetadata{Region: at.Region}
	return checkLocation(at)
}

// Clusters implements platform.Finder.
func (p *Platform) Clusters(ctx context.Context, at platform.Location) ([]platform.Found, error) {
	if err := checkLocation(at); err != nil {
		return nil, err
	}
	a, err := p.open(ctx, &installconfig.AWS{Region: at.Region})
	if err != nil {
		return nil, err
	}
	return sweep.Clusters(ctx, a)
}

func checkLocation(at platform.Location) error {
	if err := at.Only("aws", "--region"); err != nil || at.Region != "" {
		return err
	}
	return errors.New("AWS needs --region, such as us-east-1")
}
