// Package oceanrig stands in for the calls to DigitalOcean's API that the installer makes. It refuses what godo's
// types do not allow, ends actions late, lists a new resource only after a moment, and has two items to a page.
// With DIGITALOCEAN_OPENAPI set to DigitalOcean's description of the API, it checks every request and reply against that.
package oceanrig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/digitalocean/godo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	// Token is the only one that the stand-in accepts.
	Token  = "dummy-digitalocean-token"
	Region = "fra1"

	actionTime = 400 * time.Millisecond
)

// Cloud is one account.
type Cloud struct {
	t      testing.TB
	server *httptest.Server
	mux    *http.ServeMux

	mutex sync.Mutex
	State
	serial, hosts int
	// privateAddress has each balancer's, which the API does not tell.
	privateAddress map[string]string
	// hidden has the IDs of the resources that no list shows yet.
	hidden map[string]bool
	hook   func(*http.Request) Fault
}

// State is what the account has.
type State struct {
	DropletLimit int
	Droplets     []*Droplet
	Balancers    []*godo.LoadBalancer
	Firewalls    []*godo.Firewall
	VPCs         []*godo.VPC
	Images       []*godo.Image
	Keys         []*godo.Key
	Tags         []*godo.Tag
	Records      map[string][]*godo.DomainRecord
	// Members has the URNs in each VPC, where a deleted resource stays for a moment.
	Members map[string][]string
}

// Fault is what happens to a request.
type Fault int

// The faults.
const (
	None Fault = iota
	// RateLimited refuses the request with a 429.
	RateLimited
	// LostReply serves the request, and then closes the connection.
	LostReply
	// LateError serves the request, and then answers with a 503.
	LateError
	// LostRequest closes the connection without serving the request.
	LostRequest
)

// Start serves until the test ends. The account has the domain example.com, and nothing else.
func Start(t testing.TB) *Cloud {
	_, err := description()
	require.NoError(t, err)
	c := &Cloud{t: t, mux: http.NewServeMux(), hidden: map[string]bool{}, privateAddress: map[string]string{}}
	c.State = State{DropletLimit: 10, Records: map[string][]*godo.DomainRecord{"example.com": nil}, Members: map[string][]string{}}
	c.serveAccount()
	c.serveNetwork()
	c.serveDroplets()
	c.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the stand-in lacks %s %s", r.Method, r.URL.Path)
		w.WriteHeader(http.StatusBadRequest)
	})
	c.server = httptest.NewServer(c.mux)
	t.Cleanup(c.server.Close)
	return c
}

// Env leads the installer here.
func (c *Cloud) Env() []string {
	return []string{"DIGITALOCEAN_API_URL=" + c.server.URL, "DIGITALOCEAN_TOKEN=" + Token}
}

// Intercept has a function, which may be nil, decide each request's fault. It must not call the Cloud.
func (c *Cloud) Intercept(hook func(*http.Request) Fault) {
	c.With(func(*State) { c.hook = hook })
}

// With reads or changes the account behind the installer's back.
func (c *Cloud) With(use func(*State)) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	use(&c.State)
}

// reply has a body of JSON's types, since each call names its own keys.
type reply struct {
	status int
	body   map[string]any
}

func one[T any](status int, key string, value T) reply {
	return reply{status, map[string]any{key: value}}
}

func refuse(status int, format string, args ...any) reply {
	return reply{status, map[string]any{"id": "refused", "message": fmt.Sprintf(format, args...)}}
}

var (
	notFound  = refuse(http.StatusNotFound, "The resource you were accessing could not be found.")
	noContent = reply{status: http.StatusNoContent}
)

func unprocessable(format string, args ...any) reply {
	return refuse(http.StatusUnprocessableEntity, format, args...)
}

// serve takes a handler whose request has a body of the type T, which is struct{} for none.
func serve[T any](c *Cloud, pattern string, handle func(*http.Request, T) reply) {
	c.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		raw, _ := io.ReadAll(r.Body)
		var body T
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.DisallowUnknownFields()
		if len(raw) > 0 && !assert.NoError(c.t, decoder.Decode(&body), pattern) {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		c.mutex.Lock()
		defer c.mutex.Unlock()
		fault, answer := None, refuse(http.StatusUnauthorized, "Unable to authenticate you")
		if c.hook != nil {
			fault = c.hook(r)
		}
		switch {
		case fault == RateLimited:
			answer = refuse(http.StatusTooManyRequests, "Too many requests")
			w.Header().Set("Retry-After", "1")
		case fault != LostRequest && r.Header.Get("Authorization") == "Bearer "+Token:
			answer = handle(r, body)
		}
		switch fault {
		case LostReply, LostRequest:
			panic(http.ErrAbortHandler)
		case LateError:
			answer = refuse(http.StatusServiceUnavailable, "Service is temporarily unavailable")
		}
		var data []byte
		if answer.body != nil {
			data, _ = json.Marshal(answer.body)
		}
		w.Header().Set("Content-Type", "application/json")
		assert.NoError(c.t, checkExchange(r, raw, answer.status, w.Header(), data), pattern)
		w.WriteHeader(answer.status)
		_, _ = w.Write(data)
	})
}

// list serves the visible items of a collection.
func list[T any](c *Cloud, path, key string, items func(*http.Request) []T, id func(T) string) {
	serve(c, "GET "+path, func(r *http.Request, _ struct{}) reply {
		visible := []T{}
		for _, item := range items(r) {
			if !c.hidden[id(item)] {
				visible = append(visible, item)
			}
		}
		page, _ := strconv.Atoi(r.URL.Query().Get("page"))
		page = max(page, 1)
		answer := one(http.StatusOK, key, visible[min(2*page-2, len(visible)):min(2*page, len(visible))])
		answer.body["meta"], answer.body["links"] = godo.Meta{Total: len(visible)}, godo.Links{}
		if 2*page < len(visible) {
			answer.body["links"] = godo.Links{Pages: &godo.Pages{Next: fmt.Sprintf("https://api.example%s?page=%d", r.URL.Path, page+1)}}
		}
		return answer
	})
}

// newID makes a number, and the same as a UUID. Lists show neither for a moment.
func (c *Cloud) newID() (int, string) {
	c.serial++
	number := 1000 + c.serial
	uuid := fmt.Sprintf("00000000-0000-4000-8000-%012d", number)
	c.hidden[strconv.Itoa(number)], c.hidden[uuid] = true, true
	c.after(actionTime/4, func() { delete(c.hidden, strconv.Itoa(number)); delete(c.hidden, uuid) })
	return number, uuid
}

func (c *Cloud) after(delay time.Duration, change func()) {
	time.AfterFunc(delay, func() { c.With(func(*State) { change() }) })
}

func now() string { return time.Now().UTC().Format(time.RFC3339) }
