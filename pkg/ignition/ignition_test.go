package ignition

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/netip"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/coreos/ignition/v2/config/v3_3"
	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/pki"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func cluster(t *testing.T, more string) Cluster {
	config, _, err := installconfig.Parse([]byte("apiVersion: v1\nbaseDomain: example.com\nmetadata: {name: demo}\nplatform: {none: {}}\n" + more))
	require.NoError(t, err)
	c := Cluster{
		Config: config,
		Site:   api.Site{MachineNetwork: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/16")}},
		Release: api.Release{Version: "1.34.3", Components: []api.Component{
			{Name: "cluster-agent", For: api.ForNodes, File: "cluster-agent", SHA256: "a1"},
			{Name: "pause", For: api.ForNodes, File: "pause.zst", SHA256: "b2", Image: "localhost/pause:1"},
			{Name: "kubectl", For: api.ForHost, File: "kubectl.zst", SHA256: "c3"},
		}},
		Keys:         pki.Keys{Authorities: map[pki.Authority]pki.Pair{}, ServiceAccount: []byte("SECRET service account\n"), Encryption: []byte("key")},
		ConfigServer: pki.Pair{Cert: []byte("config server\n"), Key: []byte("SECRET config server\n")},
		Pools:        []Pool{{Name: "master", Token: "MASTERTOKEN", Replicas: 3}, {Name: "worker", Token: "WORKERTOKEN", Replicas: 2}},
	}
	for _, name := range []pki.Authority{pki.Root, pki.APIServing, pki.APIClients, pki.KubeletSigner, pki.Aggregator, pki.Etcd, pki.Ingress, pki.Journal} {
		c.Keys.Authorities[name] = pki.Pair{Cert: []byte(name + "\n"), Key: []byte("SECRET " + name + "\n")}
	}
	return c
}

func parse(t *testing.T, text []byte) types.Config {
	config, report, err := v3_3.Parse(text)
	require.NoError(t, err)
	require.Empty(t, report.Entries)
	return config
}

func content(t *testing.T, file types.File) string {
	decoded, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(*file.Contents.Source, dataURLPrefix))
	require.NoError(t, err)
	return string(decoded)
}

func files(t *testing.T, text []byte) map[string]string {
	all := map[string]string{}
	for _, file := range parse(t, text).Storage.Files {
		all[file.Path] = content(t, file)
	}
	return all
}

// unpack spells a config out, so that a change to it can be read.
func unpack(t *testing.T, text []byte) string {
	var out strings.Builder
	config := parse(t, text)
	for _, folder := range config.Storage.Directories {
		fmt.Fprintf(&out, "=== %s/\n", folder.Path)
	}
	for _, file := range config.Storage.Files {
		fmt.Fprintf(&out, "=== %s (%04o)\n%s\n", file.Path, *file.Mode, strings.TrimSpace(content(t, file)))
	}
	for _, unit := range config.Systemd.Units {
		fmt.Fprintf(&out, "=== unit %s (enabled %t, masked %t)\n", unit.Name, unit.Enabled != nil, unit.Mask != nil)
		if unit.Contents != nil {
			out.WriteString(*unit.Contents)
		}
		for _, dropin := range unit.Dropins {
			out.WriteString(*dropin.Contents)
		}
	}
	return out.String()
}

func TestRoles(t *testing.T) {
	c := cluster(t, "")
	for _, pool := range c.Pools {
		text, err := role(c, pool)
		require.NoError(t, err)
		got, golden := unpack(t, text), "testdata/"+pool.Name+".txt"
		if *update {
			require.NoError(t, os.WriteFile(golden, []byte(got), 0o644))
		}
		want, err := os.ReadFile(golden)
		require.NoError(t, err)
		assert.Equal(t, string(want), got, "run `go test ./pkg/ignition -update` if the change is meant")

		assert.NotContains(t, got, "SECRET root-ca")
		for _, file := range parse(t, text).Storage.Files {
			if body := content(t, file); strings.Contains(body, "SECRET") || strings.Contains(body, "TOKEN") {
				assert.Equal(t, secret, *file.Mode, file.Path)
			}
		}
		if pool.Name != api.MasterPool {
			assert.NotContains(t, got, "SECRET")
			assert.NotContains(t, got, "MASTERTOKEN")
		}
	}
}

func TestBootstrapCarriesTheReleaseUnlessItIsHosted(t *testing.T) {
	c := cluster(t, "")
	open := func(name string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("all of " + name)), nil
	}
	var inline, hosted bytes.Buffer
	require.NoError(t, Bootstrap(&inline, c, open))
	got := files(t, inline.Bytes())
	assert.Equal(t, "all of cluster-agent", got[api.ReleaseDir+"/cluster-agent"])
	assert.Equal(t, "all of pause", got[api.ReleaseDir+"/pause.zst"])
	assert.NotContains(t, got, api.ReleaseDir+"/kubectl.zst")
	assert.NotContains(t, unpack(t, inline.Bytes()), "SECRET root-ca")
	var work api.BootstrapConfig
	require.NoError(t, json.Unmarshal([]byte(got[api.BootstrapConfigFile]), &work))
	assert.Equal(t, api.HashToken("WORKERTOKEN"), work.Pools[1].TokenHash)

	damaged := errors.New("pause does not match its digest")
	assert.ErrorIs(t, Bootstrap(io.Discard, c, func(string) (io.ReadCloser, error) { return io.NopCloser(iotest.ErrReader(damaged)), nil }), damaged)

	c.Site.ReleaseURL = `http://mirror.example.com/a"b/`
	require.NoError(t, Bootstrap(&hosted, c, nil))
	got = files(t, hosted.Bytes())
	assert.NotContains(t, got, api.ReleaseDir+"/pause.zst")
	assert.Contains(t, got[api.ConfigDir+"/fetch-agent.curl"], `url = "http://mirror.example.com/a\"b/cluster-agent"`)
}

func TestProxyAndPullSecretStayText(t *testing.T) {
	const pullSecret = `{"auths":{"registry.example.com":{"auth":"dXNlcjpwYXNz"}}}`
	c := cluster(t, "proxy: {httpsProxy: 'http://me:pa$s@proxy.example.com:3128', noProxy: .example.org}\npullSecret: '"+pullSecret+"'")
	text, err := role(c, c.Pools[1])
	require.NoError(t, err)
	got := files(t, text)
	assert.JSONEq(t, pullSecret, got["/var/lib/kubelet/config.json"])
	assert.Equal(t, `https_proxy="http://me:pa\$s@proxy.example.com:3128"
no_proxy="localhost,127.0.0.1,.demo.example.com,.svc,.cluster.local,10.128.0.0/14,172.30.0.0/16,10.0.0.0/16,.example.org"
`, got[api.ConfigDir+"/egress.env"])
}

func TestPointer(t *testing.T) {
	text, err := Pointer("demo.example.com", []byte("ca"), Pool{Name: "worker", Token: "T"})
	require.NoError(t, err)
	merge := parse(t, text).Ignition.Config.Merge[0]
	assert.Equal(t, "https://api-int.demo.example.com:22623/config/worker", *merge.Source)
	assert.Equal(t, "Bearer T", *merge.HTTPHeaders[0].Value)
}

func TestValidate(t *testing.T) {
	for name, c := range map[string]struct{ text, err string }{
		"an older version": {`{"ignition": {"version": "3.1.0"}}`, ""},
		"a newer version":  {`{"ignition": {"version": "3.4.0"}}`, "3.0.0 to 3.3.0"},
		"not JSON":         {`{"ignition": SECRET`, "not valid"},
		"a relative path":  {`{"ignition": {"version": "3.3.0"}, "storage": {"files": [{"path": "SECRET"}]}}`, "storage.files.0.path"},
	} {
		err := Validate(strings.NewReader(c.text))
		if c.err == "" {
			assert.NoError(t, err, name)
		} else if assert.ErrorContains(t, err, c.err, name) {
			assert.NotContains(t, err.Error(), "SECRET", name)
		}
	}
}
