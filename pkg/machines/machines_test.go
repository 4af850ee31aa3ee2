package machines_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
	"github.com/installer/installer/pkg/manifests"
)

const (
	config = `
apiVersion: v1
baseDomain: example.test
metadata: {name: demo}
platform: local
controlPlane: {replicas: 1}
compute: [{name: worker, replicas: 2}]
`
	master = machines.FilePrefix + "master-machines-0.yaml"
	set    = machines.FilePrefix + "worker-machineset-0.yaml"
)

func TestRead(t *testing.T) {
	for _, test := range []struct {
		name, file, old, new string
		want                 string
		err                  string
	}{
		{name: "as rendered", want: "id-master-0/master id-worker-0/worker id-worker-1/worker"},
		{name: "no workers", file: set, old: "replicas: 2", new: "replicas: 0", want: "id-master-0/master"},
		{name: "replicas default to one", file: set, old: "replicas: 2", want: "id-master-0/master id-worker-0/worker"},
		{name: "a renamed set", file: set, old: "id-worker", new: "id-big", want: "id-master-0/master id-big-0/worker id-big-1/worker"},
		{name: "another kind of object", file: set, old: "machine.openshift.io/v1beta1", new: "example.test/v1", want: "id-master-0/master"},

		{name: "no master", file: master, old: ": master", new: ": worker", err: "a cluster needs one"},
		{name: "negative replicas", file: set, old: "replicas: 2", new: "replicas: -1", err: "spec.replicas is -1"},
		{name: "replicas as text", file: set, old: "replicas: 2", new: "replicas: two", err: "spec.replicas has the wrong type"},
		{name: "too many for Kubernetes", file: set, old: "replicas: 2", new: "replicas: 2000000000", err: "at most 5000"},
		{name: "too many for the pod network", file: set, old: "replicas: 2", new: "replicas: 512", err: "pod subnets for 512"},
		{name: "a provider setting", file: master, old: "{}", new: "{value: {size: 4}}", err: "cannot honour spec.providerSpec.value"},
		{name: "a misspelt field", file: set, old: "replicas", new: "Replicas", err: "cannot honour spec.Replicas"},
		{name: "a label of the user's", file: master, old: "labels:", new: "labels:\n    team: a", err: "team cannot be honoured"},
		{name: "an unknown pool", file: set, old: ": worker", new: ": gpu", err: "master, worker"},
		{name: "role and type differ", file: set, old: "type: worker", new: "type: gpu", err: "differ"},
		{name: "masters in a set", file: set, old: ": worker", new: ": master", err: "cannot hold masters"},
		{name: "another cluster's", file: master, old: "cluster: id", new: "cluster: old", err: "this cluster is id"},
		{name: "a name without the infra ID", file: master, old: "id-master-0", new: "first", err: `must start with "id-"`},
		{name: "no host name", file: master, old: "id-master-0", new: "id-Master_0", err: "lower-case letters"},
		{name: "the bootstrap machine's name", file: master, old: "id-master-0", new: "id-bootstrap", err: "bootstrap machine's name"},
		{name: "one name twice", file: set, old: "id-worker", new: "id-master", err: master + " also describes"},
		{name: "a kind that nothing acts on", file: set, old: "MachineSet", new: "MachineHealthCheck", err: "nothing acts on"},
	} {
		t.Run(test.name, func(t *testing.T) {
			parsed, _, err := installconfig.Parse([]byte(config))
			require.NoError(t, err)
			files, err := machines.Render(parsed, "id", func(installconfig.Pool) ([]json.RawMessage, error) { return nil, nil })
			require.NoError(t, err)
			var objects []api.Manifest
			for _, file := range files {
				if file.Path == test.file {
					require.Contains(t, string(file.Data), test.old)
					file.Data = []byte(strings.ReplaceAll(string(file.Data), test.old, test.new))
				}
				found, err := manifests.Parse(file)
				require.NoError(t, err)
				objects = append(objects, found...)
			}

			read, _, err := machines.Read(objects, parsed, "id", nil)
			if test.err != "" {
				require.ErrorContains(t, err, test.err)
				require.ErrorContains(t, err, machines.FilePrefix)
				return
			}
			require.NoError(t, err)
			var got []string
			for _, machine := range read {
				got = append(got, machine.Name+"/"+machine.Pool)
			}
			require.Equal(t, test.want, strings.Join(got, " "))
		})
	}
}

func TestSpecs(t *testing.T) {
	type spec struct {
		Zone string `json:"zone"`
	}
	parsed, _, err := installconfig.Parse([]byte(strings.Replace(config, "replicas: 1", "replicas: 4", 1)))
	require.NoError(t, err)
	files, err := machines.Render(parsed, "id", func(installconfig.Pool) ([]json.RawMessage, error) {
		return []json.RawMessage{[]byte(`{"zone":"a"}`), []byte(`{"zone":"b"}`), []byte(`{"zone":"c"}`)}, nil
	})
	require.NoError(t, err)
	read := func(old, replacement string) ([]api.Machine, []api.MachineSet, error) {
		var objects []api.Manifest
		for _, file := range files {
			found, err := manifests.Parse(api.File{Path: file.Path, Data: []byte(strings.ReplaceAll(string(file.Data), old, replacement))})
			require.NoError(t, err)
			objects = append(objects, found...)
		}
		return machines.Read(objects, parsed, "id", func(_ string, value json.RawMessage) error {
			_, err := machines.DecodeSpec[spec](value)
			return err
		})
	}

	all, sets, err := read("zone: b", "zone: edited")
	require.NoError(t, err)
	var got []string
	for _, machine := range all {
		value, err := machines.DecodeSpec[spec](machine.Spec)
		require.NoError(t, err)
		got = append(got, machine.Name+"/"+value.Zone)
	}
	require.Equal(t, "id-master-0/a id-master-1/edited id-master-2/c id-master-3/a id-worker-0-0/a id-worker-1-0/edited", strings.Join(got, " "))
	require.Equal(t, api.MachineSet{Name: "id-worker-2", Pool: "worker", Spec: []byte(`{"zone":"c"}`)}, sets[2], "an empty set is there")

	_, _, err = read("zone: c", "zones: c")
	require.ErrorContains(t, err, "worker-machineset-2.yaml")
	require.ErrorContains(t, err, "spec.template.spec.providerSpec.value: this platform cannot honour zones")
	_, _, err = read("zone: c", "")
	require.ErrorContains(t, err, "providerSpec.value is required")
}
