package netboot

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/installconfig"
)

const hostPath = "/hosts/52-54-00-a1-9c-ae"

// rig is an install directory with one host, and its server.
type rig struct {
	t    *testing.T
	dir  asset.Dir
	host installconfig.Host
	kind kind
	url  string
}

func newRig(t *testing.T, k kind, disk string) *rig {
	r := &rig{t: t, dir: asset.Dir{Path: t.TempDir()}, kind: k}
	r.host = installconfig.Host{Name: "gpu-0", Role: "gpu", MACAddress: "52:54:00:a1:9c:ae", InstallDisk: disk}
	require.NoError(t, r.dir.MkdirAll(recordFolder))
	require.NoError(t, r.dir.MkdirAll("release"))
	for _, name := range []string{"gpu.ign", "master.ign", "kernel", "initramfs", "image", "release/kubelet.zst"} {
		require.NoError(t, os.WriteFile(r.dir.Join(name), []byte("the "+name), 0o600))
	}
	r.restart()
	return r
}

func (r *rig) newServer() (*Server, error) {
	log, _ := test.NewNullLogger()
	return NewServer(log, r.dir, []installconfig.Host{r.host}, r.dir.Join("release"))
}

func (r *rig) restart() {
	s, err := r.newServer()
	require.NoError(r.t, err)
	s.system = System{r.kind, r.dir.Join("kernel"), r.dir.Join("initramfs"), r.dir.Join("image")}
	server := httptest.NewServer(s.routes())
	r.t.Cleanup(server.Close)
	r.url = server.URL
}

func (r *rig) ask(method, path, body string) (int, string) {
	request, err := http.NewRequest(method, r.url+path, strings.NewReader(body))
	require.NoError(r.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(r.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(r.t, err)
	return response.StatusCode, string(answer)
}

func TestAHostIsInstalledOnce(t *testing.T) {
	r := newRig(t, nodeImage, "/dev/sda")
	assert.Contains(t, Hint(r.dir, r.host), "has not booted from the network")
	for _, step := range []struct {
		request, body string
		status        int
		answer, hint  string
	}{
		{"GET /boot.ipxe", "", 200, "\nkernel http://", "its installer has not reported"},
		{"GET /files/kernel", "", 200, "the kernel", ""},
		{"GET /files/gpu.ign", "", 404, "", ""},
		{"POST /installing", "", 200, "", "is writing its disk"},
		{"POST /failed", "no\n\x1b[2Jspace", 200, "", "failed to install: no [2Jspace"},
		{"GET /boot.ipxe", "", 200, "\nkernel http://", "failed to install: no"},
		{"POST /written", "", 200, "", "has not finished its first boot"},
		{"POST /written", "", 200, "", ""},
		{"GET /boot.ipxe", "", 200, "boots from its disk", ""},
		{"GET /installer", "", 410, "", ""},
		{"POST /installing", "", 410, "", ""},
		{"POST /failed", "", 410, "", ""},
		{"GET /config.ign", "", 200, "the gpu.ign", ""},
		{"POST /installed", "", 200, "", ""},
		{"POST /installed", "", 200, "", ""},
		{"GET /config.ign", "", 410, "", ""},
		{"POST /written", "", 410, "", ""},
		{"GET /boot.ipxe", "", 200, "boots from its disk", ""},
	} {
		// Nothing may depend on the server's memory.
		r.restart()
		method, path, _ := strings.Cut(step.request, " ")
		status, answer := r.ask(method, hostPath+path, step.body)
		require.Equal(t, step.status, status, step.request)
		assert.Contains(t, answer, step.answer, step.request)
		assert.Contains(t, Hint(r.dir, r.host), step.hint, step.request)
	}
	assert.Empty(t, Hint(r.dir, r.host))

	require.NoError(t, os.Remove(r.dir.Join(recordFile(r.host))))
	_, script := r.ask("GET", hostPath+"/boot.ipxe", "")
	assert.Contains(t, script, "\nkernel http://", "without its record, a host is installed again")
}

func TestAnUnknownMACGetsNothing(t *testing.T) {
	r := newRig(t, nodeImage, "/dev/sda")
	for _, request := range []string{"GET boot.ipxe", "GET files/kernel", "GET installer", "GET config.ign", "POST installed"} {
		method, path, _ := strings.Cut(request, " ")
		status, _ := r.ask(method, "/hosts/52-54-00-a1-9c-af/"+path, "")
		assert.Equal(t, 404, status, request)
	}
}

func TestOnlyTheReleaseIsHosted(t *testing.T) {
	r := newRig(t, nodeImage, "/dev/sda")
	_, answer := r.ask("GET", "/release/kubelet.zst", "")
	assert.Equal(t, "the release/kubelet.zst", answer)
	for _, path := range []string{"/master.ign", "/release/", "/release/..%2Fmaster.ign", "/release/%2E"} {
		status, _ := r.ask("GET", path, "")
		assert.Equal(t, 404, status, path)
	}
}

func TestADamagedRecordCostsNoDisk(t *testing.T) {
	r := newRig(t, nodeImage, "/dev/sda")
	for _, text := range []string{"", "{}", `{"stage": "done"}`} {
		require.NoError(t, os.WriteFile(r.dir.Join(recordFile(r.host)), []byte(text), 0o600))
		status, _ := r.ask("GET", hostPath+"/boot.ipxe", "")
		assert.Equal(t, 503, status)
		_, err := r.newServer()
		assert.ErrorContains(t, err, "is damaged")
	}
}

func TestARoleNeedsItsConfig(t *testing.T) {
	r := newRig(t, nodeImage, "/dev/sda")
	require.NoError(t, os.Remove(r.dir.Join("gpu.ign")))
	_, err := r.newServer()
	assert.ErrorContains(t, err, "gpu-0 needs gpu.ign")

	r.ask("POST", hostPath+"/installed", "")
	_, err = r.newServer()
	assert.NoError(t, err, "a config that has served may be deleted")
}
