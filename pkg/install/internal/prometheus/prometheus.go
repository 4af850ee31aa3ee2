// Package prometheus asks the add-on `monitoring`, through the API's port forwarding.
package prometheus

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/installer/installer/internal/podport"
)

// The hosts of the add-on's programs, for a Client's Transport.
const (
	Host             = "localhost:9090"
	AlertmanagerHost = "localhost:9093"
)

// Client reaches the add-on's pod.
type Client struct{ Transport *http.Transport }

// New sends no request.
func New(config *rest.Config, kube kubernetes.Interface) Client {
	return Client{podport.Transport(config, kube.CoreV1(), "openshift-monitoring", "k8s-app=prometheus")}
}

func get[T any](ctx context.Context, c Client, path string) (data T, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+Host+"/api/v1/"+path, nil)
	if err != nil {
		return data, err
	}
	response, err := c.Transport.RoundTrip(request)
	if err != nil {
		return data, fmt.Errorf("asking Prometheus: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return data, fmt.Errorf("asking Prometheus: it answers %s", response.Status)
	}
	reply := struct{ Data *T }{&data}
	err = json.NewDecoder(response.Body).Decode(&reply)
	return data, err
}

// Alert is one that fires.
type Alert struct {
	Name     string    `json:"name"`
	Severity string    `json:"severity,omitempty"`
	Summary  string    `json:"summary,omitempty"`
	Since    time.Time `json:"since"`
}

// Firing lists the alerts that fire, silenced or not, with the critical ones first.
func (c Client) Firing(ctx context.Context) ([]Alert, error) {
	data, err := get[struct {
		Alerts []struct {
			State       string
			ActiveAt    time.Time
			Labels      struct{ Alertname, Severity string }
			Annotations struct{ Summary, Description string }
		}
	}](ctx, c, "alerts")
	firing := []Alert{}
	for _, a := range data.Alerts {
		if a.State == "firing" {
			firing = append(firing, Alert{a.Labels.Alertname, a.Labels.Severity, cmp.Or(a.Annotations.Summary, a.Annotations.Description), a.ActiveAt})
		}
	}
	rank := func(a Alert) int { return slices.Index([]string{"warning", "critical"}, a.Severity) }
	slices.SortFunc(firing, func(a, b Alert) int {
		return cmp.Or(rank(b)-rank(a), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Summary, b.Summary))
	})
	return firing, err
}

// Series is the course of one value.
type Series struct {
	Labels map[string]string `json:"metric"`
	Points []Point           `json:"values"`
}

// Point is a value at a time, in seconds since 1970.
type Point struct{ Time, Value float64 }

// UnmarshalJSON reads [time, "value"].
func (p *Point) UnmarshalJSON(data []byte) (err error) {
	var value string
	if err := json.Unmarshal(data, &[]any{&p.Time, &value}); err != nil {
		return err
	}
	p.Value, err = strconv.ParseFloat(value, 64)
	return err
}

// Range evaluates a query at each step from one time to another.
func (c Client) Range(ctx context.Context, query string, from, to time.Time, step time.Duration) ([]Series, error) {
	data, err := get[struct{ Result []Series }](ctx, c, "query_range?"+url.Values{
		"query": {query}, "start": {fmt.Sprint(from.Unix())}, "end": {fmt.Sprint(to.Unix())}, "step": {fmt.Sprint(step.Seconds())},
	}.Encode())
	return data.Result, err
}
