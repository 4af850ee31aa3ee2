// Package openstackrig runs a real Keystone, Glance, Neutron, Placement, Cinder and Nova for tests.
// Nova's hypervisor is its fake one, so servers boot only in a rehearsal.
package openstackrig

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// What the cloud has from the start, besides the flavors m1.tiny, m1.small and m1.medium.
const (
	Region          = "RegionOne"
	ExternalNetwork = "public"
	VolumeZone      = "shelf"
	GlanceName      = "glance.cloud.test"
)

const password = "dummy"

// Cloud is the running control plane.
type Cloud struct {
	AuthURL string
	// CAFile holds the private CA of all its APIs.
	CAFile string
	// Transport trusts that CA.
	Transport http.RoundTripper
}

var shared = sync.OnceValues(start)

// Start returns the control plane that a package's tests share, because starting one is slow.
// It ends with test/isolate.sh, which also removes its files.
func Start(t testing.TB) *Cloud {
	t.Helper()
	require.NotEmpty(t, os.Getenv("OPENSHIFT_INSTALL_TEST_ISOLATED"), "OpenStack runs only under test/isolate.sh")
	cloud, err := shared()
	require.NoError(t, err)
	return cloud
}

func start() (*Cloud, error) {
	layers, err := Build(context.Background(), logrus.New())
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(harness.LocalRoot, ".openstack")
	if err != nil {
		return nil, err
	}
	if err := startServices(layers, dir); err != nil {
		return nil, fmt.Errorf("starting OpenStack: %w", err)
	}
	return serveTLS(filepath.Join(dir, "ca.crt"))
}

func startServices(layers Layers, dir string) error {
	script := filepath.Join(layers.Services, "srv/openstack/enter.sh")
	serve := exec.Command("sh", script, layers.Services+":"+layers.Packages, "changes", "serve")
	serve.Dir, serve.SysProcAttr = dir, &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	output, err := serve.StdoutPipe()
	if err != nil {
		return err
	}
	serve.Stderr = serve.Stdout
	if err := serve.Start(); err != nil {
		return err
	}
	var said []string
	for lines := bufio.NewScanner(output); lines.Scan(); said = append(said, lines.Text()) {
		if lines.Text() == "ready" {
			return nil
		}
	}
	return fmt.Errorf("%w:\n%s", serve.Wait(), strings.Join(said, "\n"))
}

// Admin gives the administrator's credentials.
func (c *Cloud) Admin() gophercloud.AuthOptions { return c.credentials("admin") }

// credentials are those of a user in the project of the same name.
func (c *Cloud) credentials(name string) gophercloud.AuthOptions {
	return gophercloud.AuthOptions{
		IdentityEndpoint: c.AuthURL, Username: name, Password: password, TenantName: name, DomainID: "default", AllowReauth: true,
	}
}

// Clients are one user's connections to the APIs.
type Clients struct {
	Identity, Compute, Network, Image, Volume *gophercloud.ServiceClient
}

// Connect logs in.
func (c *Cloud) Connect(t testing.TB, credentials gophercloud.AuthOptions) Clients {
	t.Helper()
	provider, err := openstack.NewClient(c.AuthURL)
	require.NoError(t, err)
	provider.HTTPClient.Transport = c.Transport
	require.NoError(t, openstack.Authenticate(t.Context(), provider, credentials))
	open := func(service func(*gophercloud.ProviderClient, gophercloud.EndpointOpts) (*gophercloud.ServiceClient, error)) *gophercloud.ServiceClient {
		client, err := service(provider, gophercloud.EndpointOpts{Region: Region})
		require.NoError(t, err)
		return client
	}
	clients := Clients{open(openstack.NewIdentityV3), open(openstack.NewComputeV2), open(openstack.NewNetworkV2), open(openstack.NewImageV2), open(openstack.NewBlockStorageV3)}
	// From here on servers show their tags and their flavors' names, and can be made with tags.
	clients.Compute.Microversion = "2.52"
	return clients
}
