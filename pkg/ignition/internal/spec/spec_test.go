package spec

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func config(t testing.TB, version, body string) []byte {
	text, err := yaml.YAMLToJSON(fmt.Appendf(nil, "ignition: {version: %q}\n%s", version, body))
	require.NoError(t, err)
	return text
}

var translations = map[string]struct{ version, given, want string }{
	"a file replaces": {"2.2.0",
		`storage: {files: [{path: /a, filesystem: root, mode: 420, user: {name: core}, contents: {source: "data:,a", verification: {}}}]}`,
		`storage: {files: [{path: /a, overwrite: true, mode: 420, user: {name: core}, contents: {source: "data:,a"}}]}`},
	"a file with no source is empty": {"2.0.0",
		`storage: {files: [{path: /a, filesystem: root}]}`, `storage: {files: [{path: /a, overwrite: true, contents: {source: "data:,"}}]}`},
	"files are applied in turn": {"2.2.0",
		`storage: {files: [{path: /a, mode: 256}, {path: /a, contents: {source: "data:,1"}}, {path: /a, append: true, contents: {source: "data:,2"}}, {path: /b, append: true, contents: {source: "data:,3"}}]}`,
		`storage: {files: [{path: /a, overwrite: true, contents: {source: "data:,1"}, append: [{source: "data:,2"}]}, {path: /b, append: [{source: "data:,3"}]}]}`},
	"folders and links": {"2.1.0",
		`storage: {directories: [{path: /d, filesystem: root}], links: [{path: /l, target: /d, filesystem: root}]}`,
		`storage: {directories: [{path: /d}], links: [{path: /l, target: /d}]}`},
	"units": {"2.3.0",
		`systemd: {units: [{name: a.service, enable: true, mask: false, contents: "", dropins: [{name: 1.conf}]}, {name: a.service, dropins: [{name: 2.conf}]}]}`,
		`systemd: {units: [{name: a.service, enabled: true, dropins: [{name: 1.conf}, {name: 2.conf}]}]}`},
	"networkd": {"2.2.0",
		`networkd: {units: [{name: a.network, contents: x, dropins: [{name: b.conf, contents: z}]}]}`,
		`storage: {files: [{path: /etc/systemd/network/a.network, mode: 420, overwrite: true, contents: {source: "data:;base64,eA=="}}, {path: /etc/systemd/network/a.network.d/b.conf, mode: 420, overwrite: true, contents: {source: "data:;base64,eg=="}}]}`},
	"users": {"2.0.0",
		`passwd: {users: [{name: u, sshAuthorizedKeys: [k], create: {uid: 7, groups: [g]}}]}`, `passwd: {users: [{name: u, sshAuthorizedKeys: [k], uid: 7, groups: [g]}]}`},
	"a later version": {"3.5.0", `storage: {directories: [{path: /d}]}`, `storage: {directories: [{path: /d}]}`},
	"empty leftovers": {"3.2.0", "networkd: {}\npasswd: {users: []}\nsystemd: null", ``},
}

func TestTranslation(t *testing.T) {
	for name, test := range translations {
		t.Run(name, func(t *testing.T) {
			want, _, err := v3_3.Parse(config(t, "3.3.0", test.want))
			require.NoError(t, err)
			got, warnings, err := Read(config(t, test.version, test.given))
			require.NoError(t, err)
			assert.Equal(t, want, got)
			assert.Empty(t, warnings)
		})
	}
}

func TestLeftoversGetAWarning(t *testing.T) {
	got, warnings, err := Read(config(t, "3.4.0", `storage: {files: [{path: /a, filesystem: root}], luks: [{name: l, device: /dev/a, discard: false}]}`))
	require.NoError(t, err)
	assert.Len(t, got.Storage.Files, 1)
	assert.ElementsMatch(t, []string{"storage.files.0.filesystem has no effect; remove it", "storage.luks.0.discard has no effect; remove it"}, warnings)
}

func TestRefusalsNameTheField(t *testing.T) {
	for _, test := range []struct{ version, body, err string }{
		{"3.4.0", `storage: {luks: [{name: l, device: /dev/a, discard: true}]}`, "storage.luks.0.discard: the nodes' Ignition reads version 3.3"},
		{"3.6.0", `storage: {files: [{path: /a, mode: 2541}]}`, "storage.files.0.mode"},
		{"3.2.0", `storage: {files: [{path: /a, contents: {inline: s3cret}}]}`, "storage.files.0.contents.inline: only Butane"},
		{"3.2.0", `storage: {files: [{path: /a, filesystem: oem}]}`, "storage.files.0.filesystem"},
		{"2.2.0", `storage: {files: [{path: /a, filesystem: oem}]}`, "storage.files.0.filesystem: only root"},
		{"2.2.0", `storage: {disks: [{device: /dev/a}]}`, "storage.disks of version 2"},
		{"2.2.0", `storage: s3cret`, "storage"},
		{"4.0.0", ``, "ignition.version"},
	} {
		_, _, err := Read(config(t, test.version, test.body))
		require.ErrorContains(t, err, test.err, test.body)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}

// Any input is refused, or gives a config that the nodes' Ignition takes.
func FuzzRead(f *testing.F) {
	for _, test := range translations {
		f.Add(config(f, test.version, test.given))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if config, _, err := Read(text); err == nil {
			written, err := json.Marshal(config)
			require.NoError(t, err)
			_, _, err = v3_3.Parse(written)
			require.NoError(t, err)
		}
	})
}
