// Package gcprig stands in for the APIs of Google Cloud that the installer and Terraform's provider call.
// A request or a reply that Google's discovery documents do not allow fails the test. Operations end
// late, lists have two items to a page, and a resource that another refers to cannot be deleted.
package gcprig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/rehearsal"
)

// Cloud is the stand-in.
type Cloud struct {
	t   testing.TB
	url string
	env []string

	mutex sync.Mutex
	// store has all resources by path. Those of other APIs than Compute Engine start with the API's name.
	store      map[string]Object
	content    map[string][]byte
	operations map[string]Object
	// unready has the resources whose creation has not ended, and members the instances of each group.
	unready     map[string]bool
	members     map[string][]*member
	tokens      map[string]string
	granted     map[string][]string
	serial      int
	lastAddress map[netip.Prefix]netip.Addr
	hook        func(Call) *Failure
}

// Call is a request that has passed the checks.
type Call struct {
	// Method is an ID such as "compute.instances.insert".
	Method string
	Body   Object
	// path is below the API's version.
	path, project string
	query         url.Values
	raw           []byte
	// late fails the call's operation.
	late *Failure
}

// Failure is a refusal.
type Failure struct {
	Code            int
	Reason, Message string
	// Late has Compute Engine accept the call, and then fail its operation.
	Late bool
}

func refuse(code int, reason, format string, args ...any) *Failure {
	return &Failure{Code: code, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func notFound(path string) *Failure {
	return refuse(http.StatusNotFound, "notFound", "The resource '%s' was not found", path)
}

func invalid(format string, args ...any) *Failure {
	return refuse(http.StatusBadRequest, "invalid", format, args...)
}

// Start serves until the test ends. No project exists at first.
func Start(t testing.TB) *Cloud {
	_, err := methods()
	require.NoError(t, err, "run hack/setup.sh gcp")
	listener, err := net.Listen("tcp", net.JoinHostPort(rehearsal.Outside.String(), "0"))
	require.NoError(t, err)
	c := &Cloud{
		t: t, url: "http://" + listener.Addr().String(), store: map[string]Object{}, content: map[string][]byte{}, operations: map[string]Object{},
		unready: map[string]bool{}, members: map[string][]*member{}, tokens: map[string]string{}, granted: map[string][]string{},
		lastAddress: map[netip.Prefix]netip.Addr{},
	}
	c.addImages()
	c.env = append(c.writeCredentials(),
		"GOOGLE_COMPUTE_CUSTOM_ENDPOINT="+c.url+"/compute/v1/", "GOOGLE_DNS_CUSTOM_ENDPOINT="+c.url+"/dns/v1/",
		"GOOGLE_IAM_CUSTOM_ENDPOINT="+c.url+"/iam/v1/", "GOOGLE_IAM_BETA_CUSTOM_ENDPOINT="+c.url+"/iam/v1/",
		"GOOGLE_STORAGE_CUSTOM_ENDPOINT="+c.url+"/storage/v1/", "GOOGLE_STS_CUSTOM_ENDPOINT="+c.url+"/sts/v1/",
		"GOOGLE_RESOURCE_MANAGER_CUSTOM_ENDPOINT="+c.url+"/cloudresourcemanager/v1/", "GOOGLE_SERVICE_USAGE_CUSTOM_ENDPOINT="+c.url+"/serviceusage/v1/",
		// The provider also asks who it is, at an address that no variable changes. As a proxy, we refuse that.
		"HTTPS_PROXY="+c.url, "NO_PROXY=.example.com,10.0.0.0/8,198.51.100.0/24,203.0.113.0/24",
	)
	server := &http.Server{Handler: c}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return c
}

// Env leads the installer and the provider here.
func (c *Cloud) Env() []string { return slices.Clone(c.env) }

// Intercept has a function see each call first. It may be nil, and must not call the Cloud.
func (c *Cloud) Intercept(hook func(Call) *Failure) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.hook = hook
}

func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	raw, err := io.ReadAll(r.Body)
	if err != nil || r.Method == http.MethodConnect {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	if strings.HasSuffix(r.URL.Path, "/wait") {
		time.Sleep(operationTime / 2)
	}
	reply, failure := c.answer(r, raw)
	w.Header().Set("Content-Type", "application/json")
	if failure != nil {
		w.WriteHeader(failure.Code)
		reply, _ = json.Marshal(Object{"error": Object{
			"code": failure.Code, "message": failure.Message, "errors": []Object{{"reason": failure.Reason, "message": failure.Message}},
		}})
	}
	_, _ = w.Write(reply)
}

func (c *Cloud) answer(r *http.Request, raw []byte) ([]byte, *Failure) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if r.URL.Path == "/token" {
		return fmt.Appendf(nil, `{"access_token": %q, "token_type": "Bearer", "expires_in": 3600}`, c.newToken("")), nil
	}
	m, call, err := read(r, raw)
	if err != nil {
		return nil, c.violation("%s %s: %v", r.Method, r.URL.Path, err)
	}
	if failure := c.authorize(r, call); failure != nil {
		return nil, failure
	}
	if c.hook != nil {
		if call.late = c.hook(call); call.late != nil && !call.late.Late {
			return nil, call.late
		}
	}
	reply, failure := c.handle(call)
	if failure != nil || m.Response == nil {
		return nil, failure
	} else if call.query.Get("alt") == "media" {
		return c.content["storage/"+call.path], nil
	}
	checked, err := m.document.conform(*m.Response, "the reply", map[string]any(plain(reply)))
	if err != nil {
		return nil, c.violation("%s: %v", m.ID, err)
	}
	data, _ := json.Marshal(checked)
	return data, nil
}

func (c *Cloud) violation(format string, args ...any) *Failure {
	c.t.Errorf(format, args...)
	return invalid(format, args...)
}

func read(r *http.Request, raw []byte) (method, Call, error) {
	path, upload := strings.CutPrefix(r.URL.EscapedPath()[1:], "upload/")
	api, _, _ := strings.Cut(path, "/")
	all, _ := methods()
	m, inPath := route(all[api], r.Method, path)
	call := Call{Method: m.ID, Body: Object{}, query: r.URL.Query(), raw: raw}
	if m.ID == "" {
		return m, call, fmt.Errorf("the API %s has no such method", api)
	}
	_, call.path, _ = strings.Cut(r.URL.Path, "/v1/")
	call.project = cmp.Or(inPath.Get("project"), inPath.Get("projectsId"), inPath.Get("resource"), inPath.Get("v1Id1"), call.query.Get("project"))
	if err := m.checkParameters(inPath, call.query); err != nil || upload || len(raw) == 0 {
		return m, call, err
	}
	if m.Request == nil {
		return m, call, fmt.Errorf("%s takes no body", m.ID)
	}
	if err := json.Unmarshal(raw, &call.Body); err != nil {
		return m, call, err
	}
	_, err := m.document.conform(*m.Request, "the request", map[string]any(call.Body))
	return m, call, err
}

func (c *Cloud) handle(call Call) (Object, *Failure) {
	switch api, _, _ := strings.Cut(call.Method, "."); api {
	case "compute":
		return c.compute(call)
	case "dns":
		return c.dns(call)
	case "storage":
		return c.storage(call)
	}
	return c.accounts(call)
}

func (c *Cloud) unknown(call Call) (Object, *Failure) {
	return nil, c.violation("the stand-in lacks %s", call.Method)
}

func (c *Cloud) get(path string) (Object, *Failure) {
	if o := c.store[path]; o != nil {
		return o, nil
	}
	return nil, notFound(path)
}

// paths are sorted.
func (c *Cloud) paths(matches func(path string) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.store)), func(path string) bool { return !matches(path) })
}

// children are the resources of a collection.
func (c *Cloud) children(collection string) (all []Object) {
	for _, path := range c.paths(func(path string) bool { return strings.HasPrefix(path, collection+"/") }) {
		if !strings.Contains(path[len(collection)+1:], "/") {
			all = append(all, c.store[path])
		}
	}
	return all
}

// page returns the two items that a call asks for, under a name.
func page(call Call, name string, all []Object) Object {
	first, _ := strconv.Atoi(call.query.Get("pageToken"))
	reply := Object{name: all[min(first, len(all)):min(first+2, len(all))]}
	if first+2 < len(all) {
		reply["nextPageToken"] = strconv.Itoa(first + 2)
	}
	return reply
}

func (c *Cloud) nextID() string {
	c.serial++
	return strconv.Itoa(1000 + c.serial)
}

func now() string { return time.Now().Format(time.RFC3339Nano) }
