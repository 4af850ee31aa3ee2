package operator

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/api"
)

// How old the time on a report that has not changed may get. Readers go by the ClusterVersion's.
const (
	versionRefresh  = 4 * time.Second
	operatorRefresh = time.Minute
)

const longestHistory = 100

// target is what the ClusterVersion's spec asked for at a time.
type target struct {
	readAt     time.Time
	generation int64
	// pending is set until the cluster has been healthy once at that generation.
	pending bool
	// poolsMissing is set while this master does not have the pools that the spec names.
	poolsMissing bool
	// desired is empty until the first upgrade. updating is set until the installer has ended the last one.
	desired  string
	updating bool
}

func (o Operator) readTarget(ctx context.Context) (target, error) {
	object, err := o.Client.Dynamic.Resource(api.ConfigResource("clusterversions")).Get(ctx, api.ClusterVersionName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return target{readAt: time.Now(), pending: true, poolsMissing: true}, nil
	} else if err != nil {
		return target{}, err
	}
	report, err := api.ReportOf(object)
	pools, _, _ := unstructured.NestedString(object.Object, "spec", api.PoolsField)
	pending := report.ObservedGeneration < object.GetGeneration()
	t := target{readAt: time.Now(), generation: object.GetGeneration(), pending: pending, poolsMissing: pending && pools != "" && pools != o.pools().Hash}
	t.desired, _, _ = unstructured.NestedString(object.Object, "spec", "desiredUpdate", "version")
	t.updating, _, _ = unstructured.NestedBool(object.Object, "spec", "updating")
	return t, err
}

// report publishes the findings, and says whether an installer may be waiting for better ones.
func (o Operator) report(ctx context.Context, findings []finding, t target) (awaited bool, err error) {
	version := o.Config.Release.Version
	for _, f := range findings {
		err := o.publish(ctx, "ClusterOperator", f.name, func(old api.Report) api.Report {
			return dated(old, operatorReport(old, f, version, t), t, operatorRefresh)
		})
		if err != nil {
			return false, err
		}
	}
	err = o.publish(ctx, "ClusterVersion", api.ClusterVersionName, func(old api.Report) api.Report {
		report := versionReport(old, findings, version, t, time.Now())
		awaited = t.poolsMissing || report.ObservedGeneration < t.generation
		return dated(old, report, t, versionRefresh)
	})
	return awaited, err
}

// dated gives a report the time of its probes, unless that alone would make a write before one is due.
func dated(old, report api.Report, t target, refresh time.Duration) api.Report {
	report.ProbedAt = old.ProbedAt
	if old.ProbedAt == nil || t.readAt.Sub(old.ProbedAt.Time).Abs() >= refresh || !equality.Semantic.DeepEqual(report, old) {
		report.ProbedAt = &metav1.Time{Time: t.readAt}
	}
	return report
}

// operatorReport calls a failure Progressing until the component has been healthy once, or if it came with a change, and otherwise Degraded.
func operatorReport(old api.Report, f finding, version string, t target) api.Report {
	report := api.Report{Conditions: slices.Clone(old.Conditions), Versions: old.Versions}
	if f.working() {
		report.Versions = []api.Version{{Name: "operator", Version: version}}
	}
	expected := len(report.Versions) == 0 || t.pending && !meta.IsStatusConditionTrue(old.Conditions, api.Degraded)
	message := probe.Summary(slices.Concat(f.failures, f.underway))
	set(&report, api.Available, f.available, message)
	set(&report, api.Progressing, !f.working() && expected || len(f.underway) > 0, message)
	set(&report, api.Degraded, !f.working() && !expected, message)
	return report
}

func versionReport(old api.Report, findings []finding, version string, t target, now time.Time) api.Report {
	var faulty, underway []string
	available := true
	for _, f := range findings {
		available = available && f.available
		if !f.working() {
			faulty = append(faulty, f.name)
		} else if len(f.underway) > 0 {
			underway = append(underway, f.name)
		}
	}
	version = cmp.Or(t.desired, version)
	history := slices.Clone(old.History)
	// An upgrade of the agents alone has an entry too, of the same version.
	if len(history) == 0 || history[0].Version != version || t.updating && history[0].CompletionTime != nil {
		if len(history) > 0 && history[0].CompletionTime == nil {
			history[0].CompletionTime = &metav1.Time{Time: now}
		}
		history = slices.Insert(history[:min(len(history), longestHistory-1)], 0, api.Update{State: "Partial", Version: version, StartedTime: metav1.NewTime(now)})
	}
	update := &history[0]
	if update.CompletionTime == nil && len(faulty) == 0 && !t.updating {
		update.State, update.CompletionTime = "Completed", &metav1.Time{Time: now}
	}

	report := api.Report{
		Conditions: slices.Clone(old.Conditions), ObservedGeneration: old.ObservedGeneration, ProbedGeneration: t.generation,
		Desired: api.Version{Version: version}, History: history,
	}
	if t.poolsMissing {
		underway, report.ProbedGeneration = append(underway, "the new machine pools"), old.ProbedGeneration
	}
	awaited := strings.Join(slices.Concat(faulty, underway), ", ")
	if awaited == "" {
		report.ObservedGeneration = t.generation
	}
	complete, changing, message := update.CompletionTime != nil, t.pending && awaited != "", "Cluster version is "+version
	installed := complete || len(history) > 1
	switch {
	case t.updating:
		message = strings.TrimSuffix("Working towards "+version+": waiting for "+awaited, ": waiting for ")
	case !complete:
		message = "Working towards " + version + ": waiting for " + awaited
	case len(faulty) > 0 && !changing:
		message += "; degraded: " + strings.Join(faulty, ", ")
	case awaited != "":
		message += "; waiting for " + awaited
	}
	wasFailing := meta.IsStatusConditionTrue(old.Conditions, api.Failing)
	set(&report, api.Available, installed && available, message)
	set(&report, api.Progressing, !complete || changing || len(underway) > 0, message)
	set(&report, api.Failing, complete && len(faulty) > 0 && (!changing || wasFailing), message)
	return report
}

func set(report *api.Report, condition string, holds bool, message string) {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&report.Conditions, metav1.Condition{Type: condition, Status: status, Reason: "Probed", Message: message})
}

// publish writes an object's status if it has changed, and makes the object if it is missing.
func (o Operator) publish(ctx context.Context, kind, name string, update func(api.Report) api.Report) error {
	gvr := api.ConfigResource(strings.ToLower(kind) + "s")
	resource := o.Client.Dynamic.Resource(gvr)
	object, err := resource.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		object = &unstructured.Unstructured{}
		object.SetGroupVersionKind(gvr.GroupVersion().WithKind(kind))
		object.SetName(name)
		object, err = resource.Create(ctx, object, metav1.CreateOptions{})
	}
	if err != nil {
		return err
	}
	old, err := api.ReportOf(object)
	if err != nil {
		return err
	}
	report := update(old)
	if equality.Semantic.DeepEqual(report, old) {
		return nil
	}
	if object.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&report); err != nil {
		return err
	}
	_, err = resource.UpdateStatus(ctx, object, metav1.UpdateOptions{})
	return err
}
