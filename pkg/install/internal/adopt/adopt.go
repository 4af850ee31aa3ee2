// Package adopt installs the node API on the nodes of the first release, whose agents have none.
// It goes through a privileged pod of the pause image, which every node has.
package adopt

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/installer/installer/internal/nodeapi"
	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/pkg/release"
)

const (
	folder    = "/opt/cluster/adopt"
	podPrefix = "adopt-"
	// podLabel finds the pods that a killed run left.
	podLabel = "machine.openshift.io/adopt"
)

// Adopter adopts the nodes of one cluster.
type Adopter struct {
	Cluster *live.Cluster
	Keys    pki.Keys
	Release *release.Release
	// PauseImage is the one that the nodes have.
	PauseImage string
}

// Node gives a node the node API of the new agent. Its kubelet, its pods and its running agent stay as they are.
func (a Adopter) Node(ctx context.Context, node live.Node, r revision.Revision) error {
	a.Cluster.Log.Infof("Installing the node API on %s...", node.Name)
	adoption, err := nodeapi.Adoption(a.Keys, node.Peer(), r)
	if err != nil {
		return err
	}
	pod, err := a.startPod(ctx, node.Name)
	if err != nil {
		return err
	}
	agent, err := a.Release.Open(api.AgentComponent)
	if err != nil {
		return err
	}
	defer agent.Close()
	component, _ := a.Release.Manifest().Component(api.AgentComponent)
	// By a rename, since the file may be running from an earlier try.
	const store = `mkdir -p "$1"; cd "$1"; head -c "$2" >new; echo "$3  new" | sha256sum --check --quiet; chmod 755 new; sync new; mv new cluster-agent`
	if err := a.run(ctx, pod, agent, "sh", "-ec", store, "sh", folder, strconv.FormatInt(component.Size, 10), component.SHA256); err != nil {
		return fmt.Errorf("copying %s to %s: %w", api.AgentComponent, node.Name, err)
	}
	if err := a.run(ctx, pod, bytes.NewReader(adoption), folder+"/"+api.AgentComponent, "adopt"); err != nil {
		return fmt.Errorf("installing the node API on %s: %w", node.Name, err)
	}
	return nil
}

// RemovePods deletes the pods of this run and of earlier ones.
func (a Adopter) RemovePods(ctx context.Context) error {
	return a.Cluster.Retry(ctx, "deleting the privileged pods", func(ctx context.Context) error {
		return a.Cluster.Kube.CoreV1().Pods(metav1.NamespaceSystem).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: podLabel})
	})
}

func (a Adopter) startPod(ctx context.Context, node string) (name string, err error) {
	pods := a.Cluster.Kube.CoreV1().Pods(metav1.NamespaceSystem)
	err = a.Cluster.Retry(ctx, "starting a privileged pod on "+node, func(ctx context.Context) error {
		if name == "" {
			created, err := pods.Create(ctx, a.pod(node), metav1.CreateOptions{})
			if err != nil {
				return err
			}
			name = created.Name
		}
		pod, err := pods.Get(ctx, name, metav1.GetOptions{})
		switch {
		case err != nil:
			return err
		case pod.Status.Phase == corev1.PodFailed:
			return live.Final(fmt.Errorf("the pod %s on %s failed: %s", name, node, pod.Status.Message))
		case pod.Status.Phase != corev1.PodRunning:
			return fmt.Errorf("%s is %s", name, pod.Status.Phase)
		}
		return nil
	})
	return name, err
}

// pod sees the host's programs, since its image has none but pause.
func (a Adopter) pod(node string) *corev1.Pod {
	container := corev1.Container{
		Name: "adopt", Image: a.PauseImage, ImagePullPolicy: corev1.PullNever,
		SecurityContext: &corev1.SecurityContext{Privileged: new(true), RunAsUser: new(int64(0))},
	}
	spec := corev1.PodSpec{
		NodeName: node, HostPID: true, HostNetwork: true, PriorityClassName: "system-node-critical",
		RestartPolicy: corev1.RestartPolicyNever, AutomountServiceAccountToken: new(false),
		TerminationGracePeriodSeconds: new(int64(0)), ActiveDeadlineSeconds: new(int64(3600)),
		Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
	}
	for _, name := range []string{"usr", "lib", "lib64"} {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/" + name}}})
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: "/" + name, ReadOnly: true})
	}
	spec.Containers = []corev1.Container{container}
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: podPrefix, Labels: map[string]string{podLabel: ""}}, Spec: spec}
}

// run runs a command among the host's own files.
func (a Adopter) run(ctx context.Context, pod string, input io.Reader, command ...string) error {
	request := a.Cluster.Kube.CoreV1().RESTClient().Post().Namespace(metav1.NamespaceSystem).Resource("pods").Name(pod).SubResource("exec").
		Param("stdin", "true").Param("stdout", "true").Param("stderr", "true")
	for _, word := range append([]string{"/usr/bin/nsenter", "--target", "1", "--mount", "--uts", "--"}, command...) {
		request.Param("command", word)
	}
	executor, err := remotecommand.NewSPDYExecutor(a.Cluster.Config, http.MethodPost, request.URL())
	if err != nil {
		return err
	}
	var complaint bytes.Buffer
	if err := executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: input, Stdout: io.Discard, Stderr: &complaint}); err != nil {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(complaint.Bytes()))
	}
	return nil
}
