package install

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/pki"
)

func TestADamagedStateIsRefusedAndItsCopyWorks(t *testing.T) {
	r := newRig(t)
	r.mustCreate(IgnitionConfigs)
	id := r.infraID()
	r.replace(asset.StateFile, id, id[:len(id)-1]+"-")
	err := r.create(Cluster)
	assert.ErrorContains(t, err, "does not match its checksum")
	assert.ErrorContains(t, err, "cp "+r.dir.Join(asset.StateCopy))
	assert.Empty(t, r.platform.machines)

	r.write(asset.StateFile, r.read(asset.StateCopy))
	r.mustCreate(Cluster)
	assert.Equal(t, id, r.infraID())
}

func TestAuthoritiesOutsideTheirTimeMakeNoMachine(t *testing.T) {
	for want, made := range map[string]time.Time{"has expired": time.Now().AddDate(-11, 0, 0), "is not valid yet": time.Now().AddDate(0, 0, 3)} {
		r := newRig(t)
		r.mustCreate(Manifests)
		keys, err := pki.Generate(made)
		require.NoError(t, err)
		var state struct {
			Format int                                   `json:"format"`
			Assets map[string]map[string]json.RawMessage `json:"assets"`
		}
		require.NoError(t, json.Unmarshal([]byte(r.read(asset.StateFile)), &state))
		state.Assets[graph.KeysID]["value"], err = json.Marshal(keys)
		require.NoError(t, err)
		text, err := json.Marshal(state)
		require.NoError(t, err)
		r.write(asset.StateFile, string(text))

		assert.ErrorContains(t, r.create(IgnitionConfigs), want)
		assert.ErrorContains(t, r.create(Cluster), want)
		assert.Empty(t, r.platform.machines)
		require.NoError(t, r.destroy(DestroyOptions{}))
		r.mustCreate(Cluster)
	}
}

func TestTheReleaseFolderIsMended(t *testing.T) {
	r := newRig(t)
	r.replace(configFile, "platform: local", "platform: {none: {releaseURL: 'http://192.0.2.1/release'}}")
	r.mustCreate(IgnitionConfigs)
	r.write("release/.mine1", "notes")
	whole := r.snapshot()
	for name, text := range whole {
		if strings.HasPrefix(name, "release/") && name != "release/.mine1" {
			require.NoError(t, os.Truncate(r.dir.Join(name), int64(len(text)/2)))
			r.write("release/."+filepath.Base(name)+"4711", "begun")
		}
	}
	r.mustCreate(IgnitionConfigs)
	assert.Equal(t, whole, r.snapshot())

	r.write("release/release.json", `{"tag": "mine"}`)
	assert.ErrorContains(t, r.create(IgnitionConfigs), "holds something else")
}
