package watch

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/installer/installer/pkg/api"
)

// oldestReport is how long a report counts. One comes every 5 to 10 seconds, and a new reporter takes over within 20.
const oldestReport = 30 * time.Second

// serverClock is the time of the API server's last answer. Masters date the reports, and this host's clock may differ.
type serverClock struct{ last atomic.Pointer[time.Time] }

type clockReader struct {
	next  http.RoundTripper
	clock *serverClock
}

func (r clockReader) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err == nil {
		if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
			r.clock.last.Store(&date)
		}
	}
	return response, err
}

func (c *serverClock) now() time.Time {
	if last := c.last.Load(); last != nil {
		return *last
	}
	return time.Now()
}

const notCurrent = "its report is not current"

// Believed reports whether Conditions got an answer, and reports that are current.
func Believed(conditions []api.Condition) bool {
	return len(conditions) > 0 && conditions[0].Met && conditions[len(conditions)-1].Detail != notCurrent
}

// distrust returns the reason why the reports cannot be believed, as a condition that is not met, or nil.
// If the reports say that the wait goes on anyway, it saves the request that tests etcd.
func distrust(ctx context.Context, client apiClient, objects []unstructured.Unstructured, met bool) *api.Condition {
	for _, object := range objects {
		report, err := api.ReportOf(&object)
		if object.GetKind() != "ClusterVersion" || err != nil || report.Conditions == nil {
			continue
		}
		stale := staleness(ctx, client, report)
		if met || stale != "" {
			if alarm := etcdAlarm(ctx, client, &object); alarm != "" {
				return &api.Condition{Name: "etcd accepts writes", Detail: alarm}
			}
		}
		if stale != "" {
			return &api.Condition{Name: "a master reports the cluster's health", Detail: stale + "; see `systemctl status cluster-agent` on the masters"}
		}
	}
	return nil
}

// staleness is empty for a recent report.
func staleness(ctx context.Context, client apiClient, report api.Report) string {
	var probed time.Time
	if report.ProbedAt != nil {
		probed = report.ProbedAt.Time
	} else {
		// An agent that does not date its reports renews this lease for as long as it makes them.
		leases, err := client.Resource(schema.GroupVersionResource{Group: "coordination.k8s.io", Version: "v1", Resource: "leases"}).
			Namespace(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + api.ReporterLease})
		if err != nil {
			return "the age of the last report is not known: " + err.Error()
		}
		for _, lease := range leases.Items {
			renewed, _, _ := unstructured.NestedString(lease.Object, "spec", "renewTime")
			probed, _ = time.Parse(time.RFC3339, renewed)
		}
	}
	switch {
	case probed.IsZero():
		return "the last report has no time, and no master holds the lease " + api.ReporterLease
	case client.clock.now().Sub(probed) > oldestReport:
		return fmt.Sprintf("the last report is from %s UTC", probed.UTC().Format(time.DateTime))
	}
	return ""
}

// etcdAlarm finds what no report can tell, since etcd then refuses the report too. It creates an object
// that exists, which changes nothing: etcd checks its alarms before it finds that the key is taken.
func etcdAlarm(ctx context.Context, client apiClient, version *unstructured.Unstructured) string {
	again := &unstructured.Unstructured{}
	again.SetGroupVersionKind(version.GroupVersionKind())
	again.SetName(version.GetName())
	_, err := client.Resource(api.ConfigResource("clusterversions")).Create(ctx, again, metav1.CreateOptions{})
	switch {
	case err == nil:
	case strings.Contains(err.Error(), "database space exceeded"):
		return "its database has reached its quota (alarm NOSPACE); docs/troubleshooting.md says how to make room"
	case strings.Contains(err.Error(), "corrupt cluster"):
		return "its members' data differ (alarm CORRUPT)"
	}
	return ""
}
