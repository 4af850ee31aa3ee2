package operator

import (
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

// aim is what the ClusterVersion's spec asks for.
type aim struct {
	generation int64
	// pending is set until the cluster has once been whole at that generation.
	pending bool
	// unknown is set while this master does not have the pools that the spec names.
	unknown bool
}

func (o Operator) readAim(ctx context.Context) (aim, error) {
	object, err := o.Client.Dynamic.Resource(api.ConfigResource("clusterversions")).Get(ctx, api.ClusterVersionName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return aim{pending: true, unknown: true}, nil
	} else if err != nil {
		return aim{}, err
	}
	report, err := api.ReportOf(object)
	pools, _, _ := unstructured.NestedString(object.Object, "spec", api.PoolsField)
	pending := report.ObservedGeneration < object.GetGeneration()
	return aim{generation: object.GetGeneration(), pending: pending, unknown: pending && pools != "" && pools != api.Revision(o.pools())}, err
}

// report publishes the findings, and says whether the cluster has reached its aim.
func (o Operator) report(ctx context.Context, findings []finding, aim aim) (settled bool, err error) {
	version := o.Config.Release.Version
	for _, f := range findings {
		if err := o.publish(ctx, "ClusterOperator", f.name, func(old api.Report) api.Report { return operatorReport(old, f, version, aim) }); err != nil {
			return false, err
		}
	}
	err = o.publish(ctx, "ClusterVersion", api.ClusterVersionName, func(old api.Report) api.Report {
		report := versionReport(old, findings, version, aim, time.Now())
		settled = meta.IsStatusConditionFalse(report.Conditions, api.Progressing)
		return report
	})
	return settled, err
}

// operatorReport calls a fault Progressing until the component has once been whole, or if it came with a change, and otherwise Degraded.
func operatorReport(old api.Report, f finding, version string, aim aim) api.Report {
	report := api.Report{Conditions: slices.Clone(old.Conditions), Versions: old.Versions}
	if f.healthy() {
		report.Versions = []api.Version{{Name: "operator", Version: version}}
	}
	expected := len(report.Versions) == 0 || aim.pending && !meta.IsStatusConditionTrue(old.Conditions, api.Degraded)
	message := probe.Summary(f.failures)
	set(&report, api.Available, f.available, message)
	set(&report, api.Progressing, !f.healthy() && expected, message)
	set(&report, api.Degraded, !f.healthy() && !expected, message)
	return report
}

func versionReport(old api.Report, findings []finding, version string, aim aim, now time.Time) api.Report {
	var faulty []string
	available := true
	for _, f := range findings {
		available = available && f.available
		if !f.healthy() {
			faulty = append(faulty, f.name)
		}
	}
	update := api.Update{State: "Partial", Version: version, StartedTime: metav1.NewTime(now)}
	if len(old.History) > 0 {
		update = old.History[0]
	}
	if update.CompletionTime == nil && len(faulty) == 0 {
		update.State, update.CompletionTime = "Completed", &metav1.Time{Time: now}
	}

	report := api.Report{
		Conditions: slices.Clone(old.Conditions), ObservedGeneration: old.ObservedGeneration,
		Desired: api.Version{Version: version}, History: []api.Update{update},
	}
	if aim.unknown {
		faulty = append(faulty, "the new machine pools")
	} else if len(faulty) == 0 {
		report.ObservedGeneration = aim.generation
	}
	complete, changing, message := update.CompletionTime != nil, aim.pending && len(faulty) > 0, "Cluster version is "+version
	switch {
	case !complete:
		message = "Working towards " + version + ": waiting for " + strings.Join(faulty, ", ")
	case changing:
		message += "; waiting for " + strings.Join(faulty, ", ")
	case len(faulty) > 0:
		message += "; degraded: " + strings.Join(faulty, ", ")
	}
	wasFailing := meta.IsStatusConditionTrue(old.Conditions, api.Failing)
	set(&report, api.Available, complete && available, message)
	set(&report, api.Progressing, !complete || changing, message)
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
