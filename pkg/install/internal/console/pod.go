package console

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
)

const mostEvents = 30

type event struct {
	Object, Reason, Message string
	Warning                 bool
	Count                   int32
	Last                    time.Time
}

// listEvents gives the newest first.
func listEvents(ctx context.Context, c cluster, namespace, selector string) (events []event, err error) {
	list, err := c.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: selector})
	for _, e := range list.Items {
		events = append(events, event{
			Object: e.InvolvedObject.Kind + " " + e.InvolvedObject.Name, Reason: e.Reason, Message: e.Message,
			Warning: e.Type == corev1.EventTypeWarning, Count: e.Count, Last: cmp.Or(e.LastTimestamp.Time, e.EventTime.Time, e.CreationTimestamp.Time),
		})
	}
	slices.SortStableFunc(events, func(a, b event) int { return b.Last.Compare(a.Last) })
	return events[:min(len(events), mostEvents)], err
}

// onePod has neither a container's variables and arguments nor the pod's annotations, which often hold secrets.
type onePod struct {
	Row        row
	Address    string
	Labels     map[string]string
	Containers []container
	Events     []event
	// Log is that of the container Shown, in its last run if Previous is set. LogProblem says why there is none.
	Shown, Log, LogProblem string
	Previous               bool
}

type container struct {
	Name, Image string
	Restarts    int32
}

func (c console) pod(w http.ResponseWriter, r *http.Request) {
	namespace, name := r.PathValue("namespace"), r.PathValue("pod")
	renderLive(c, w, r, "pod", page[onePod]{Title: name, Section: "workloads"}, func(ctx context.Context, cluster cluster) (body onePod, err error) {
		pods := cluster.CoreV1().Pods(namespace)
		pod, err := pods.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return body, err
		}
		body = onePod{
			Row: podRow(pod), Address: pod.Status.PodIP, Labels: pod.Labels, Containers: containersOf(pod),
			Shown: cmp.Or(r.FormValue("container"), pod.Spec.Containers[0].Name), Previous: r.URL.Query().Has("previous"),
		}
		if body.Events, err = listEvents(ctx, cluster, namespace, fields.OneTermEqualSelector("involvedObject.uid", string(pod.UID)).String()); err != nil {
			return body, err
		}
		options := corev1.PodLogOptions{Container: body.Shown, Previous: body.Previous, TailLines: new(int64(200)), LimitBytes: new(int64(4 << 20))}
		log := pods.GetLogs(name, &options).Do(ctx)
		if text, _ := log.Raw(); log.Error() == nil {
			body.Log = string(text[max(0, len(text)-256<<10):])
		} else {
			body.LogProblem = log.Error().Error()
		}
		return body, nil
	})
}

func containersOf(pod *corev1.Pod) (all []container) {
	for _, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		c := container{Name: spec.Name, Image: spec.Image}
		for _, state := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if state.Name == spec.Name {
				c.Restarts = state.RestartCount
			}
		}
		all = append(all, c)
	}
	return all
}
