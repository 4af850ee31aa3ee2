//go:build e2e

package openstack

import (
	"bufio"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/gophercloud/gophercloud/v2"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/openstackrig"
)

// provisioned is the last line that the installer logs before it waits for machines.
const provisioned = "*.apps."

// project is a member's view of the cloud. It shares no code with the installer.
type project struct {
	openstackrig.Project
	t     testing.TB
	cloud *openstackrig.Cloud
	admin openstackrig.Clients
}

func newProject(t testing.TB) *project {
	cloud := openstackrig.Start(t)
	return &project{Project: cloud.NewProject(t), t: t, cloud: cloud, admin: cloud.Connect(t, cloud.Admin())}
}

// resource has the fields that the tests read, of any kind of resource.
type resource struct {
	ID, Name, Status, Secret, Visibility string
	Tags, Members, Policies              []string
	Address                              string `json:"floating_ip_address"`
	Port                                 string `json:"port_id"`
	Owner                                string `json:"device_owner"`
	Zone                                 string `json:"availability_zone"`
	UserData                             string `json:"OS-EXT-SRV-ATTR:user_data"`
	Flavor                               struct {
		Name string `json:"original_name"`
	}
	Image struct{ ID string }
}

// call sends a body, if there is one, and returns the answer's fields.
func (p *project) call(client *gophercloud.ServiceClient, method, path, body string) (answer map[string]json.RawMessage) {
	p.t.Helper()
	options := &gophercloud.RequestOpts{JSONResponse: &answer, OkCodes: []int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent}}
	// Nova answers an action with no body.
	if strings.HasSuffix(path, "/action") {
		options.JSONResponse = nil
	}
	if body != "" {
		options.JSONBody = json.RawMessage(body)
	}
	response, err := client.Request(context.Background(), method, client.ServiceURL(path), options)
	require.NoError(p.t, err)
	require.NoError(p.t, response.Body.Close())
	return answer
}

func (p *project) create(client *gophercloud.ServiceClient, path, key, fields string) (made resource) {
	p.t.Helper()
	require.NoError(p.t, json.Unmarshal(p.call(client, http.MethodPost, path, fmt.Sprintf(`{%q: {%s}}`, key, fields))[key], &made))
	return made
}

func (p *project) list(client *gophercloud.ServiceClient, path, key string) (all []resource) {
	p.t.Helper()
	require.NoError(p.t, json.Unmarshal(p.call(client, http.MethodGet, path, "")[key], &all))
	return all
}

func (p *project) neutron(kind string) []resource {
	return p.list(p.Network, strings.ReplaceAll(kind, "_", "-")+"?project_id="+p.ID, kind)
}

// servers are as the administrator sees them, with their user data.
func (p *project) servers() []resource {
	return p.list(p.admin.Compute, "servers/detail?all_tenants=1&project_id="+p.ID, "servers")
}

func (p *project) images() []resource { return p.list(p.Image, "images?owner="+p.ID, "images") }

func (p *project) volumes() []resource { return p.list(p.Volume, "volumes/detail", "volumes") }

// everything has a line for each thing in the project.
func (p *project) everything() []string {
	var lines []string
	add := func(kind string, all []resource) {
		for _, r := range all {
			lines = append(lines, fmt.Sprintln(kind, r.Name, r.ID))
		}
	}
	add("server", p.servers())
	add("server group", p.list(p.Compute, "os-server-groups", "server_groups"))
	add("image", p.images())
	add("volume", p.volumes())
	for _, kind := range []string{"security_groups", "networks", "subnets", "routers", "ports", "trunks", "floatingips"} {
		add(kind, p.neutron(kind))
	}
	slices.Sort(lines)
	return lines
}

func (p *project) server(suffix string) resource {
	p.t.Helper()
	all := p.servers()
	i := slices.IndexFunc(all, func(r resource) bool { return strings.HasSuffix(r.Name, suffix) })
	require.GreaterOrEqual(p.t, i, 0, "no server %s", suffix)
	return all[i]
}

func (p *project) userData(suffix string) []byte {
	text, err := base64.StdEncoding.DecodeString(p.server(suffix).UserData)
	require.NoError(p.t, err)
	return text
}

// fetchToken is the token in the bootstrap machine's user data.
func (p *project) fetchToken(infraID string) string {
	var stub types.Config
	require.NoError(p.t, json.Unmarshal(p.userData(infraID+"-bootstrap"), &stub))
	return *stub.Ignition.Config.Merge[0].HTTPHeaders[0].Value
}

func (p *project) tokenWorks(token string) bool {
	response, err := p.admin.Identity.Head(context.Background(), p.admin.Identity.ServiceURL("auth", "tokens"), &gophercloud.RequestOpts{
		MoreHeaders: map[string]string{"X-Subject-Token": token}, OkCodes: []int{http.StatusOK, http.StatusNotFound},
	})
	require.NoError(p.t, err)
	require.NoError(p.t, response.Body.Close())
	return response.StatusCode == http.StatusOK
}

// useCloud points a directory at a clouds.yaml with this auth.
func (p *project) useCloud(d *harness.Dir, auth string) {
	path := filepath.Join(p.t.TempDir(), "clouds.yaml")
	text := fmt.Appendf(nil, "clouds: {lab: {cacert: %q, auth: {auth_url: %q, %s}}}", p.cloud.CAFile, p.cloud.AuthURL, auth)
	require.NoError(p.t, os.WriteFile(path, text, 0o600))
	d.Env = []string{"OS_CLIENT_CONFIG_FILE=" + path}
}

func (p *project) passwordAuth(password string) string {
	return fmt.Sprintf("username: %q, password: %q, user_domain_id: default, project_id: %q", p.Credentials.Username, password, p.ID)
}

// newDir has a config for this project. more is added to platform.openstack.
func (p *project) newDir(t testing.TB, masters, workers int, more string) *harness.Dir {
	d := harness.NewDir(t, fmt.Sprintf(`apiVersion: v1
baseDomain: cluster.test
metadata: {name: demo}
platform:
  openstack:
    cloud: lab
    externalNetwork: public
    clusterOSImage: ./os.img
    defaultMachinePlatform: {type: m1.small}
    %s
controlPlane: {replicas: %d, platform: {openstack: {type: m1.medium, zones: [nova]}}}
compute: [{name: worker, replicas: %d}]
addons: []
`, more, masters, workers))
	d.Write("os.img", "Nova's fake hypervisor boots anything.")
	p.useCloud(d, p.passwordAuth(p.Credentials.Password))
	return d
}

// createUntil runs `create cluster`, calls stop when it logs a text, and waits for it to end.
func createUntil(t testing.TB, d *harness.Dir, text string, stop func(*os.Process) error) {
	t.Helper()
	cmd := d.Command("create", "cluster", "--timeout", "10m", "--log-level", "debug")
	log, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	var output strings.Builder
	stopped := false
	for lines := bufio.NewScanner(log); lines.Scan(); {
		fmt.Fprintln(&output, lines.Text())
		if !stopped && strings.Contains(lines.Text(), text) {
			stopped = true
			require.NoError(t, stop(cmd.Process))
		}
	}
	require.Error(t, cmd.Wait())
	require.True(t, stopped, output.String())
}

func interrupt(installer *os.Process) error { return installer.Signal(os.Interrupt) }
