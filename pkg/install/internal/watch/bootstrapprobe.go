package watch

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/installer/installer/pkg/api"
)

const (
	probePause = time.Second
	// faultPause outlasts most local installs, whose bootstrap machine then never starts its node API.
	faultPause       = 15 * time.Second
	bootstrapAnswers = "the bootstrap machine answers"
)

// ConfigServer says how to ask the bootstrap machine. With the zero one, it is not asked.
type ConfigServer struct {
	// Name is the one in its certificate, which CA signs.
	Name  string
	CA    []byte
	Token string
	// Private means that this host may have no way to it, so that its silence tells nothing.
	Private bool
}

// bootstrapProbe asks the bootstrap machine for what happens before there is an API.
// It works beside the wait, which a port that is closed to this host must not hold up.
type bootstrapProbe struct {
	cluster Cluster
	found   atomic.Pointer[[]api.Condition]
	fault   atomic.Pointer[string]
}

// start keeps asking until the returned function is called.
func (s *bootstrapProbe) start(ctx context.Context, apiConfig *rest.Config) (stop func()) {
	server := s.cluster.ConfigServer
	apiURL, err := url.Parse(apiConfig.Host)
	if server.Token == "" || err != nil {
		return func() {}
	}
	host, proxy := server.Name, http.ProxyFromEnvironment
	// What stands in for one of the cluster's names stands in for the other.
	if apiConfig.ServerName != "" {
		host, proxy = apiURL.Hostname(), nil
	}
	client := server.client(proxy)
	ctx, cancel := context.WithCancel(ctx)
	var asking sync.WaitGroup
	asking.Go(func() {
		for ctx.Err() == nil {
			found, known := s.ask(ctx, client, "https://"+net.JoinHostPort(host, strconv.Itoa(api.ConfigPort)))
			if known && ctx.Err() == nil {
				s.found.Store(&found)
			}
			select {
			case <-ctx.Done():
			case <-time.After(probePause):
			}
		}
	})
	asking.Go(func() { s.followFaults(ctx) })
	return func() {
		cancel()
		asking.Wait()
	}
}

func (s *bootstrapProbe) followFaults(ctx context.Context) {
	for s.cluster.Fault != nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(faultPause):
		}
		asking, cancel := context.WithTimeout(ctx, lookTimeout)
		if fault := s.cluster.Fault(asking); ctx.Err() == nil {
			s.fault.Store(&fault)
		}
		cancel()
	}
}

func (c ConfigServer) client(proxy func(*http.Request) (*url.URL, error)) *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(c.CA)
	return &http.Client{Timeout: lookTimeout, Transport: &http.Transport{
		Proxy:           proxy,
		TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: c.Name, MinVersion: tls.VersionTLS12},
		// Or the balancer would keep us with a master.
		DisableKeepAlives: true,
	}}
}

// ask reports false if the answer says nothing of the bootstrap machine.
func (s *bootstrapProbe) ask(ctx context.Context, client *http.Client, server string) (found []api.Condition, known bool) {
	silent := func(why string) ([]api.Condition, bool) {
		if s.cluster.ConfigServer.Private {
			return nil, true
		}
		if hints := hintsOf(s.cluster.machines(), api.BootstrapPool); hints != "" {
			why += "; " + hints
		}
		return []api.Condition{{Name: bootstrapAnswers, Detail: why}}, true
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server+api.ProgressPath, nil)
	if err != nil {
		return nil, false
	}
	request.Header.Set("Authorization", "Bearer "+s.cluster.ConfigServer.Token)
	response, err := client.Do(request)
	if err != nil {
		return silent(diagnose(server, err))
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	var progress api.Progress
	switch {
	case err != nil:
		return silent(diagnose(server, err))
	case response.StatusCode == http.StatusNotFound: // a master's config server
		return nil, true
	case response.StatusCode != http.StatusOK:
		return silent(diagnoseStatus(request.URL.Host, response.StatusCode, string(bytes.TrimSpace(body[:min(len(body), 200)]))))
	case json.Unmarshal(body, &progress) != nil:
		return nil, false
	}
	return judgeProgress(progress, s.cluster.machines()), true
}

// explain puts what was found ahead of the API's conditions, until the bootstrap machine reports there.
func (s *bootstrapProbe) explain(_ context.Context, conditions []api.Condition) []api.Condition {
	if conditions[0].Met && conditions[1].Detail != notReported {
		return conditions
	}
	if found := s.found.Load(); found != nil {
		conditions = slices.Concat(*found, conditions)
	}
	if fault := s.fault.Load(); fault != nil && *fault != "" && !conditions[len(conditions)-1].Met {
		conditions = slices.Insert(slices.Clone(conditions), 0, api.Condition{Name: "the machines have what a node needs", Detail: *fault})
	}
	return conditions
}

func judgeProgress(p api.Progress, machines []api.Expected) []api.Condition {
	release := api.Condition{Name: "the bootstrap machine has the release", Met: len(p.Lacking) == 0}
	if !release.Met {
		release.Detail = fmt.Sprintf("it lacks %s; `journalctl -u cluster-agent` there says why", strings.Join(p.Lacking, ", "))
	}
	masters := api.Condition{Name: "every master has registered", Met: len(p.Registered) >= p.Masters}
	if !masters.Met {
		masters.Detail = missingMasters(p, machines)
	}
	return append([]api.Condition{{Name: bootstrapAnswers, Met: true}, release, masters}, p.ControlPlane...)
}
