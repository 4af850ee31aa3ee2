// Package cloud signs in to an OpenStack cloud, and reads what it offers.
package cloud

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

// computeMicroversion is the first that takes a server's tags at its creation.
const computeMicroversion = "2.52"

// Session is a user who is signed in to a project.
type Session struct {
	ProjectID string
	// Regions are those that have a compute service.
	Regions []string

	location    Location
	credentials credentials
	identity    *gophercloud.ServiceClient
}

// Cloud is a session in one region.
type Cloud struct {
	*Session
	Region                  string
	Compute, Network, Image *gophercloud.ServiceClient
	// Volume is nil where there is no Cinder.
	Volume *gophercloud.ServiceClient
}

// Open signs in and finds the region's services.
func Open(ctx context.Context, at Location) (*Cloud, error) {
	session, err := SignIn(ctx, at)
	if err != nil {
		return nil, err
	}
	return session.In(session.location.Region)
}

// SignIn needs no region.
func SignIn(ctx context.Context, at Location) (*Session, error) {
	s := &Session{location: at.Complete()}
	var err error
	if s.credentials, err = s.location.credentials(); err != nil {
		return nil, err
	}
	provider, err := s.credentials.client()
	if err != nil {
		return nil, err
	}
	if err := openstack.AuthenticateV3(ctx, provider, &s.credentials.auth, gophercloud.EndpointOpts{}); err != nil {
		return nil, s.refusal(err)
	}
	if s.identity, err = openstack.NewIdentityV3(provider, gophercloud.EndpointOpts{}); err != nil {
		return nil, err
	}
	return s, s.readToken(provider.GetAuthResult().(token))
}

func (c credentials) client() (*gophercloud.ProviderClient, error) {
	provider, err := openstack.NewClient(c.auth.IdentityEndpoint)
	if err != nil {
		return nil, fmt.Errorf("the cloud's auth_url: %w", err)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// Glance answers an upload only once its store has it all.
	transport.ResponseHeaderTimeout = 10 * time.Minute
	transport.TLSClientConfig, err = c.tlsConfig()
	provider.HTTPClient.Transport = transport
	provider.UserAgent.Prepend("openshift-install")
	provider.UseTokenLock()
	return provider, err
}

func (s *Session) refusal(err error) error {
	keystone := s.credentials.auth.IdentityEndpoint
	if gophercloud.ResponseCodeIs(err, http.StatusUnauthorized) || gophercloud.ResponseCodeIs(err, http.StatusNotFound) && s.credentials.auth.ApplicationCredentialSecret != "" {
		return fmt.Errorf("%s refused the credentials for %s; check the user, password, project and domains, or the application credential", keystone, s.location)
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("signing in to %s: %w; if it has a private CA, name its file in cacert or OS_CACERT", s.location, err)
	}
	return fmt.Errorf("signing in to %s: %w", s.location, err)
}

// token is Keystone's answer to both a sign-in and a token's validation.
type token interface {
	ExtractProject() (*tokens.Project, error)
	ExtractServiceCatalog() (*tokens.ServiceCatalog, error)
}

func (s *Session) readToken(t token) error {
	project, err := t.ExtractProject()
	if err != nil {
		return err
	}
	if project == nil {
		return fmt.Errorf("the credentials for %s name no project; add project_name or OS_PROJECT_NAME", s.location)
	}
	catalog, err := t.ExtractServiceCatalog()
	if err != nil {
		return err
	}
	for _, service := range catalog.Entries {
		for _, endpoint := range service.Endpoints {
			if service.Type == "compute" && endpoint.Interface == string(s.credentials.availability) {
				s.Regions = append(s.Regions, endpoint.Region)
			}
		}
	}
	s.ProjectID, s.Regions = project.ID, slices.Compact(slices.Sorted(slices.Values(s.Regions)))
	if len(s.Regions) == 0 {
		return fmt.Errorf("%s lists no %s endpoint for compute; check interface or OS_INTERFACE", s.location, s.credentials.availability)
	}
	return nil
}

// In finds a region's services. The region may be empty in a cloud that has only one.
func (s *Session) In(region string) (*Cloud, error) {
	switch choices := strings.Join(s.Regions, ", "); {
	case region == "" && len(s.Regions) == 1:
		region = s.Regions[0]
	case region == "":
		return nil, fmt.Errorf("%s has several regions; name one of %s", s.location, choices)
	case !slices.Contains(s.Regions, region):
		return nil, fmt.Errorf("%s has no region %q; choose one of %s", s.location, region, choices)
	}

	c := &Cloud{Session: s, Region: region}
	provider, where := s.identity.ProviderClient, gophercloud.EndpointOpts{Region: region, Availability: s.credentials.availability}
	var err error
	if c.Compute, err = openstack.NewComputeV2(provider, where); err != nil {
		return nil, fmt.Errorf("finding Nova in %s: %w", region, err)
	}
	c.Compute.Microversion = computeMicroversion
	if c.Network, err = openstack.NewNetworkV2(provider, where); err != nil {
		return nil, fmt.Errorf("finding Neutron in %s: %w", region, err)
	}
	if c.Image, err = openstack.NewImageV2(provider, where); err != nil {
		return nil, fmt.Errorf("finding Glance in %s: %w", region, err)
	}
	c.Volume, err = openstack.NewBlockStorageV3(provider, where)
	if _, absent := errors.AsType[*gophercloud.ErrEndpointNotFound](err); absent {
		c.Volume = nil
	} else if err != nil {
		return nil, fmt.Errorf("finding Cinder in %s: %w", region, err)
	}
	return c, nil
}

// IsNotFound reports whether err is a 404.
func IsNotFound(err error) bool { return gophercloud.ResponseCodeIs(err, http.StatusNotFound) }
