package openstack

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	stdlog "log"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"
)

// fake is what the real control plane of test/openstack will not be: a cloud with two regions
// and Cinder, which ignores every filter, gives one item a page, and fails when told to.
type fake struct {
	*Platform
	url string

	mutex sync.Mutex
	// items has JSON objects by the path of their collection.
	items map[string][]string
	// answers replaces the bodies, and failures the next statuses, of "METHOD path".
	answers  map[string]string
	failures map[string][]int
	changes  []string
}

func newFake(t *testing.T) *fake {
	log, _ := test.NewNullLogger()
	f := &fake{Platform: New(log), failures: map[string][]int{}}
	f.items = map[string][]string{
		"/nova/v2.1/flavors": {
			`{"id": "3", "name": "large", "vcpus": 4, "ram": 8192, "disk": 40}`,
			`{"id": "1", "name": "small", "vcpus": 1, "ram": 2048, "disk": 20}`,
			`{"id": "2", "name": "diskless", "vcpus": 2, "ram": 4096, "disk": 0}`,
		},
		"/neutron/v2.0/networks": {`{"id": "ext", "name": "public"}`},
	}
	const unlimited = `{"limit": -1, "used": 0, "reserved": 0}`
	quotas := []string{"network", "subnet", "router", "port", "floatingip", "security_group", "security_group_rule"}
	f.answers = map[string]string{
		"GET /glance/v2/images":                         `{"images": [{"id": "os", "name": "flatcar", "status": "active"}]}`,
		"GET /neutron/v2.0/extensions/trunk":            `{"extension": {}}`,
		"GET /neutron/v2.0/quotas/project/details.json": `{"quota": {"` + strings.Join(quotas, `": `+unlimited+`, "`) + `": ` + unlimited + `}}`,
		"GET /nova/v2.1/os-availability-zone":           `{"availabilityZoneInfo": [{"zoneName": "a", "zoneState": {"available": true}}, {"zoneName": "b", "zoneState": {"available": true}}]}`,
		"GET /nova/v2.1/limits":                         `{"limits": {"absolute": {"maxTotalInstances": 10, "maxTotalCores": -1, "maxTotalRAMSize": -1, "maxServerGroups": 1, "maxServerGroupMembers": 3}}}`,
		"GET /cinder/v3/limits":                         `{"limits": {"absolute": {"maxTotalVolumes": 10, "maxTotalVolumeGigabytes": 200}}}`,
		"GET /cinder/v3/types":                          `{"volume_types": [{"name": "fast"}, {"name": "slow"}]}`,
	}
	server := httptest.NewUnstartedServer(f)
	server.Config.ErrorLog = stdlog.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	f.url = server.URL

	t.Chdir(t.TempDir())
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OS_") {
			t.Setenv(name, "")
		}
	}
	write(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	write(t, "secure.yaml", "clouds: {lab: {auth: {password: hunter2}}}")
	write(t, "clouds.yaml", fmt.Sprintf(`clouds:
  lab: {cacert: ca.pem, region_name: east, auth: &auth {auth_url: %q, username: me, project_name: mine, domain_name: Default}}
  untrusting: {auth: {<<: *auth, password: hunter2}}
  wrong: {cacert: ca.pem, auth: {<<: *auth, password: hunter3}}
  robot: {cacert: ca.pem, auth_type: v3applicationcredential, auth: {auth_url: %[1]q, application_credential_id: id, application_credential_secret: hunter2}}
`, f.url+"/v3"))
	return f
}

func write(t *testing.T, name, content string) {
	require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	w.Header().Set("Content-Type", "application/json")
	call := r.Method + " " + r.URL.Path
	collection, id := path.Split(r.URL.Path)
	collection = path.Clean(collection)
	index := slices.IndexFunc(f.items[collection], func(item string) bool { return strings.Contains(item, `"id": "`+id+`"`) })
	switch {
	case len(f.failures[call]) > 0:
		w.WriteHeader(f.failures[call][0])
		f.failures[call] = f.failures[call][1:]
	case f.answers[call] != "":
		fmt.Fprint(w, f.answers[call])
	case call == "POST /v3/auth/tokens":
		f.signIn(w, r)
	case strings.HasSuffix(call, "/"):
		version := strings.TrimPrefix(path.Base(collection), "v")
		fmt.Fprintf(w, `{"version": {"id": "v%s.0", "status": "CURRENT"}}`, version[:1])
	case r.Method == http.MethodDelete && index >= 0:
		f.items[collection] = slices.Delete(f.items[collection], index, index+1)
		f.changes = append(f.changes, id)
		w.WriteHeader(http.StatusNoContent)
	case r.Method != http.MethodGet || path.Base(collection) == "servers" && id != "detail":
		w.WriteHeader(http.StatusNotFound)
	default:
		f.list(w, r)
	}
}

func (f *fake) signIn(w http.ResponseWriter, r *http.Request) {
	if body, _ := io.ReadAll(r.Body); !strings.Contains(string(body), "hunter2") {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	var catalog []string
	for kind, root := range map[string]string{"compute": "/nova/v2.1", "network": "/neutron/v2.0", "image": "/glance/v2", "volumev3": "/cinder/v3"} {
		catalog = append(catalog, fmt.Sprintf(`{"type": %q, "endpoints": [
			{"interface": "public", "region": "east", "url": %[2]q}, {"interface": "public", "region": "west", "url": %[2]q}]}`, kind, f.url+root))
	}
	w.Header().Set("X-Subject-Token", "token")
	w.WriteHeader(http.StatusCreated)
	fmt.Fprintf(w, `{"token": {"project": {"id": "project"}, "catalog": [%s]}}`, strings.Join(catalog, ","))
}

func (f *fake) list(w http.ResponseWriter, r *http.Request) {
	collection := strings.TrimSuffix(r.URL.Path, "/detail")
	key := strings.ReplaceAll(strings.TrimPrefix(path.Base(collection), "os-"), "-", "_")
	n, _ := strconv.Atoi(r.URL.Query().Get("marker"))
	if n >= len(f.items[collection]) {
		fmt.Fprintf(w, `{%q: []}`, key)
		return
	}
	next, _ := json.Marshal(fmt.Sprintf("%s%s?marker=%d", f.url, r.URL.Path, n+1))
	fmt.Fprintf(w, `{%q: [%s], "%[1]s_links": [{"rel": "next", "href": %[3]s}]}`, key, f.items[collection][n], next)
}
