package console

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// mostRows keeps a page short. The failing rows come first, so those are the last to be cut.
const mostRows = 200

// cached lets the API server answer from its memory.
var cached = metav1.ListOptions{ResourceVersion: "0"}

// row is a pod, or a workload that makes pods.
type row struct {
	Kind, Namespace, Name, State, Node string
	Ready, Wanted, Restarts            int32
	Failing                            bool
	Created                            time.Time
}

// rows are the first of some more.
type rows struct {
	Base    string
	Shown   []row
	Omitted int
}

func failingFirst(a, b bool) int {
	return slices.Index([]bool{true, false}, a) - slices.Index([]bool{true, false}, b)
}

func (c console) firstRows(all []row) rows {
	slices.SortFunc(all, func(a, b row) int {
		return cmp.Or(failingFirst(a.Failing, b.Failing), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return rows{c.base, all[:min(len(all), mostRows)], max(len(all)-mostRows, 0)}
}

func podRow(pod *corev1.Pod) row {
	r := row{
		Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, Node: pod.Spec.NodeName, Created: pod.CreationTimestamp.Time,
		State: cmp.Or(pod.Status.Reason, string(pod.Status.Phase)), Wanted: int32(len(pod.Spec.Containers)),
	}
	ready := false
	for _, condition := range pod.Status.Conditions {
		ready = ready || condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			r.State = cmp.Or(condition.Reason, r.State)
		}
	}
	if !ready && pod.Status.Phase == corev1.PodRunning {
		r.State = "Not Ready"
	}
	// An init container that fails is the cause, so it comes last.
	for n, container := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		if r.Restarts += container.RestartCount; container.Ready && n < len(pod.Status.ContainerStatuses) {
			r.Ready++
		}
		if state := container.State; state.Waiting != nil && state.Waiting.Reason != "PodInitializing" {
			r.State = cmp.Or(state.Waiting.Reason, r.State)
		} else if state.Terminated != nil && state.Terminated.ExitCode != 0 {
			r.State = cmp.Or(state.Terminated.Reason, r.State)
		}
	}
	if r.Failing = !ready && pod.Status.Phase != corev1.PodSucceeded; pod.DeletionTimestamp != nil {
		r.State, r.Failing = "Terminating", false
	}
	return r
}

func workloadRow(kind string, meta metav1.ObjectMeta, ready, wanted int32) row {
	r := row{Kind: kind, Namespace: meta.Namespace, Name: meta.Name, Created: meta.CreationTimestamp.Time, Ready: ready, Wanted: wanted, State: "Available"}
	if ready < wanted {
		r.State, r.Failing = "Short of pods", true
	}
	return r
}

func jobRow(job batchv1.Job) row {
	r := workloadRow("Job", job.ObjectMeta, job.Status.Succeeded, *cmp.Or(job.Spec.Completions, new(int32(1))))
	r.State, r.Failing = "Running", false
	for _, condition := range job.Status.Conditions {
		if condition.Status == corev1.ConditionTrue {
			r.State, r.Failing = string(condition.Type), condition.Type == batchv1.JobFailed
		}
	}
	return r
}

// listRows lists a namespace, or all if that is empty.
func listRows(ctx context.Context, c cluster, namespace string) (pods, workloads []row, err error) {
	var deployments, statefulSets, daemonSets, jobs []row
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		list, err := c.CoreV1().Pods(namespace).List(ctx, cached)
		for n := range list.Items {
			pods = append(pods, podRow(&list.Items[n]))
		}
		return err
	})
	group.Go(func() error {
		list, err := c.AppsV1().Deployments(namespace).List(ctx, cached)
		for _, d := range list.Items {
			deployments = append(deployments, workloadRow("Deployment", d.ObjectMeta, d.Status.ReadyReplicas, *d.Spec.Replicas))
		}
		return err
	})
	group.Go(func() error {
		list, err := c.AppsV1().StatefulSets(namespace).List(ctx, cached)
		for _, s := range list.Items {
			statefulSets = append(statefulSets, workloadRow("StatefulSet", s.ObjectMeta, s.Status.ReadyReplicas, *s.Spec.Replicas))
		}
		return err
	})
	group.Go(func() error {
		list, err := c.AppsV1().DaemonSets(namespace).List(ctx, cached)
		for _, d := range list.Items {
			daemonSets = append(daemonSets, workloadRow("DaemonSet", d.ObjectMeta, d.Status.NumberReady, d.Status.DesiredNumberScheduled))
		}
		return err
	})
	group.Go(func() error {
		list, err := c.BatchV1().Jobs(namespace).List(ctx, cached)
		for _, job := range list.Items {
			jobs = append(jobs, jobRow(job))
		}
		return err
	})
	err = group.Wait()
	return pods, slices.Concat(deployments, statefulSets, daemonSets, jobs), err
}

type allWorkloads struct {
	Failing    rows
	Namespaces []*namespaceRow
}

type namespaceRow struct {
	Name                     string
	Workloads, Pods, Failing int
}

func (c console) workloads(w http.ResponseWriter, r *http.Request) {
	renderLive(c, w, r, "workloads", page[allWorkloads]{Title: "Workloads", Section: "workloads"}, func(ctx context.Context, cluster cluster) (body allWorkloads, err error) {
		pods, workloads, err := listRows(ctx, cluster, "")
		namespaces := map[string]*namespaceRow{}
		var failing []row
		for _, item := range slices.Concat(workloads, pods) {
			n := cmp.Or(namespaces[item.Namespace], &namespaceRow{Name: item.Namespace})
			if namespaces[item.Namespace] = n; item.Kind == "Pod" {
				n.Pods++
			} else {
				n.Workloads++
			}
			if item.Failing {
				n.Failing, failing = n.Failing+1, append(failing, item)
			}
		}
		return allWorkloads{c.firstRows(failing), slices.SortedFunc(maps.Values(namespaces), func(a, b *namespaceRow) int {
			return cmp.Or(failingFirst(a.Failing > 0, b.Failing > 0), cmp.Compare(a.Name, b.Name))
		})}, err
	})
}

type oneNamespace struct {
	Workloads, Pods rows
	Events          []event
}

func (c console) namespace(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("namespace")
	renderLive(c, w, r, "namespace", page[oneNamespace]{Title: name, Section: "workloads"}, func(ctx context.Context, cluster cluster) (body oneNamespace, err error) {
		var group errgroup.Group
		group.Go(func() error {
			_, err := cluster.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{ResourceVersion: "0"})
			return err
		})
		group.Go(func() (err error) {
			body.Events, err = listEvents(ctx, cluster, name, "type=Warning")
			return err
		})
		group.Go(func() error {
			pods, workloads, err := listRows(ctx, cluster, name)
			body.Workloads, body.Pods = c.firstRows(workloads), c.firstRows(pods)
			return err
		})
		err = group.Wait()
		return body, err
	})
}
