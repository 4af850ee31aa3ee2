package moto

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Call is a request to AWS.
type Call struct {
	// Action is what a policy calls it, such as ec2:DeleteVpc.
	Action string
	// Form holds the parameters, for the services that send a form.
	Form url.Values
	Body []byte

	request *http.Request
}

// Reply is an answer in moto's stead.
type Reply struct {
	Status int
	Body   string
}

// Fail is an error in the format of the call's service.
func (c Call) Fail(status int, code string) *Reply {
	detail := fmt.Sprintf("<Error><Code>%s</Code><Message>the proxy answers so to %s</Message></Error>", code, c.Action)
	switch service, _, _ := strings.Cut(c.Action, ":"); service {
	case "ec2":
		return &Reply{status, "<Response><Errors>" + detail + "</Errors></Response>"}
	case "s3":
		return &Reply{status, detail}
	case "kms", "servicequotas":
		return &Reply{status, fmt.Sprintf(`{"__type": %q}`, code)}
	}
	return &Reply{status, "<ErrorResponse>" + detail + "</ErrorResponse>"}
}

// Rule answers a call, or returns nil to pass it on.
type Rule func(Call) *Reply

// Deny refuses actions as IAM does.
func Deny(actions ...string) Rule {
	return func(c Call) *Reply {
		if !slices.Contains(actions, c.Action) {
			return nil
		}
		return c.Fail(http.StatusForbidden, "AccessDenied")
	}
}

// Repeat sends a form to moto ahead of the caller, if its action has one of the prefixes.
func (e Endpoint) Repeat(prefixes ...string) Rule {
	return func(c Call) *Reply {
		service, action, _ := strings.Cut(c.Action, ":")
		if c.Form != nil && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(c.Action, prefix) }) {
			_, _ = e.ask(api{name: service, version: c.Form.Get("Version")}, action, c.Form) // the caller gets the second answer
		}
		return nil
	}
}

// Rewrite gives moto's answer to an action with each match of a pattern replaced.
func (e Endpoint) Rewrite(action, pattern, replacement string) Rule {
	matches := regexp.MustCompile(pattern)
	return func(c Call) *Reply {
		if c.Action != action {
			return nil
		}
		service, name, _ := strings.Cut(action, ":")
		answer, err := e.ask(api{name: service, version: c.Form.Get("Version")}, name, c.Form)
		if err != nil {
			return nil // moto gives the caller the same error
		}
		return &Reply{http.StatusOK, matches.ReplaceAllString(answer.String(), replacement)}
	}
}

// FailOnce answers the first request for an action with an error.
func FailOnce(action string, status int, code string) Rule {
	var once sync.Once
	return func(c Call) (reply *Reply) {
		if c.Action == action {
			once.Do(func() { reply = c.Fail(status, code) })
		}
		return reply
	}
}

// Proxy stands in front of moto.
type Proxy struct {
	Endpoint
	mu      sync.Mutex
	actions map[string]bool
}

// Proxy starts a proxy that tries the rules in turn.
func (e Endpoint) Proxy(t testing.TB, rules ...Rule) *Proxy {
	target, err := url.Parse(string(e))
	require.NoError(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	p := &Proxy{actions: map[string]bool{}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c, err := readCall(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		p.mu.Lock()
		p.actions[c.Action] = true
		p.mu.Unlock()
		for _, rule := range rules {
			if reply := rule(c); reply != nil {
				w.WriteHeader(reply.Status)
				_, _ = io.WriteString(w, reply.Body) // a caller may have given up
				return
			}
		}
		forward.ServeHTTP(w, r)
	}))
	// Where moto can be reached from, so can the proxy.
	server.Listener.Close()
	server.Listener, err = net.Listen("tcp", net.JoinHostPort(target.Hostname(), "0"))
	require.NoError(t, err)
	server.Start()
	t.Cleanup(server.Close)
	p.Endpoint = Endpoint(server.URL)
	p.nameS3Control(t)
	return p
}

// Actions returns all that were asked for.
func (p *Proxy) Actions() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Keys(p.actions))
}

var signedFor = regexp.MustCompile(`/([a-z0-9-]+)/aws4_request`)

func readCall(r *http.Request) (Call, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return Call{}, err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	service := signedFor.FindStringSubmatch(r.Header.Get("Authorization") + r.URL.Query().Get("X-Amz-Credential"))
	if service == nil {
		return Call{}, fmt.Errorf("%s %s is not signed", r.Method, r.URL.Path)
	}
	c := Call{Body: body, request: r}
	switch service[1] {
	case "route53", "s3":
		c.Action = restAction(service[1], r)
	case "kms", "servicequotas":
		_, c.Action, _ = strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	default:
		c.Form, err = url.ParseQuery(string(body))
		c.Action = c.Form.Get("Action")
	}
	c.Action = service[1] + ":" + c.Action
	return c, err
}
