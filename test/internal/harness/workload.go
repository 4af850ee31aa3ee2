package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/stretchr/testify/require"
)

// WorkloadImage is the name of the image that holds /workload.
const WorkloadImage = "localhost/workload:test"

// Workload builds that image.
func Workload(t testing.TB) v1.Image {
	t.Helper()
	dir := t.TempDir()
	build := exec.Command("go", "build", "-o", dir, "github.com/installer/installer/test/internal/workload")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	Run(build).OK(t)
	Shell(`tar -C "$1" -cf "$1/layer.tar" workload`, dir).OK(t)

	layer, err := tarball.LayerFromFile(filepath.Join(dir, "layer.tar"))
	require.NoError(t, err)
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: "amd64", RootFS: v1.RootFS{Type: "layers"}, Config: v1.Config{Entrypoint: []string{"/workload", "serve"}},
	})
	require.NoError(t, err)
	image, err = mutate.AppendLayers(image, layer)
	require.NoError(t, err)
	return image
}

// WorkloadArchive writes that image as `docker save` would.
func WorkloadArchive(t testing.TB) string {
	t.Helper()
	tag, err := name.NewTag(WorkloadImage)
	require.NoError(t, err)
	archive := filepath.Join(t.TempDir(), "image.tar")
	require.NoError(t, tarball.WriteToFile(archive, tag, Workload(t)))
	return archive
}

// StartPod runs the workload behind a Service of the same name, and returns the pod's address.
// more is added to the pod's spec.
func (d *Dir) StartPod(name, more string) string {
	d.t.Helper()
	return d.startPod(name, more, 80)
}

// Publish is StartPod for a cluster whose ingress add-on has port 80, with an Ingress for each host.
func (d *Dir) Publish(name string, hosts ...string) {
	d.t.Helper()
	d.startPod(name, "", 0)
	for _, host := range hosts {
		d.Kubectl("create", "ingress", host, "--rule", host+"/*="+name+":80").OK(d.t)
	}
}

func (d *Dir) startPod(name, more string, hostPort int) string {
	d.t.Helper()
	manifest := fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata: {name: %[1]s}
spec:
  selector: {app: %[1]s}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: v1
kind: Pod
metadata: {name: %[1]s, labels: {app: %[1]s}}
spec:
  terminationGracePeriodSeconds: 0
  containers:
    - name: workload
      image: %[2]s
      ports: [{containerPort: 8080, hostPort: %[4]d}]
  %[3]s
`, name, WorkloadImage, more, hostPort)
	d.KubectlIn(manifest, "apply", "-f", "-").OK(d.t)
	d.Kubectl("wait", "--for=condition=Ready", "--timeout=3m", "pod/"+name).OK(d.t)
	return d.Kubectl("get", "pod", name, "-o", "jsonpath={.status.podIP}").OK(d.t)
}

// GetFrom fetches a URL from inside a pod that StartPod made.
func (d *Dir) GetFrom(pod, url string) Result {
	return d.Kubectl("exec", pod, "--", "/workload", "get", url)
}
