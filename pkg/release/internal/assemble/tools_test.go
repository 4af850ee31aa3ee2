package assemble

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"testing/fstest"

	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/pkg/api"
)

func zipOf(t *testing.T, name, script string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	require.NoError(t, archive.AddFS(fstest.MapFS{"LICENSE": {}, name: {Data: []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n" + script)}}))
	require.NoError(t, archive.Close())
	return out.Bytes()
}

func TestToolsWithoutMicromamba(t *testing.T) {
	published := filepath.Join(t.TempDir(), fmt.Sprintf("terraform-provider-demo_1.2.3_%s_%s.zip", runtime.GOOS, runtime.GOARCH))
	require.NoError(t, os.WriteFile(published, zipOf(t, "terraform-provider-demo_v1.2.3", "echo the provider"), 0o600))
	tofuZip := zipOf(t, "tofu", `to=$4/registry.opentofu.org/acme/demo; grep -q acme/demo main.tf.json && mkdir -p $to && cp `+published+` $to`)
	r := newRig(t, serve(string(tofuZip)))
	download := lock.Download{URL: r.pin.Downloads[nodePlatform].URL + "/tofu.zip", SHA256: fmt.Sprintf("%x", sha256.Sum256(tofuZip))}
	tofuPin := lock.Pin{Name: "tofu", Kind: api.KindTool, For: api.ForHost, Downloads: map[string]lock.Download{runtime.GOOS + "/" + runtime.GOARCH: download}}
	providerPin := lock.Pin{Name: "terraform-provider-demo", Version: "1.2.3", Kind: api.KindTool, For: api.ForHost, Provider: "acme/demo"}
	log, _ := logtest.NewNullLogger()

	for range 2 {
		tofu, err := Tool(t.Context(), log, r.dir, tofuPin, "")
		require.NoError(t, err)
		provider, err := Tool(t.Context(), log, r.dir, providerPin, tofu)
		require.NoError(t, err)
		output, err := exec.CommandContext(t.Context(), provider).Output()
		require.NoError(t, err)
		require.Equal(t, "the provider\n", string(output))
	}
	require.EqualValues(t, 1, r.requests.Load())
}
