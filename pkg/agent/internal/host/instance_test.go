package host

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
)

func TestInstanceFlags(t *testing.T) {
	instance := api.Instance{ProviderID: "aws:///${AWS_INSTANCE_ID}", Region: "eu-west-1", Type: "${AWS_INSTANCE_TYPE}"}
	const (
		region = "topology.kubernetes.io/region=eu-west-1"
		all    = "--provider-id=aws:///i-1 --node-labels=node.kubernetes.io/instance-type=m6i.large," + region
	)
	for _, c := range []struct{ name, file, text, want string }{
		{"Fedora CoreOS", "afterburn", "AFTERBURN_AWS_INSTANCE_ID=i-1\nAFTERBURN_AWS_INSTANCE_TYPE=m6i.large\n", all},
		{"Flatcar", "flatcar", "COREOS_EC2_INSTANCE_ID=i-1\nCOREOS_EC2_INSTANCE_TYPE=m6i.large\n", all},
		{"what is unknown or no label is left out", "afterburn", "AFTERBURN_AWS_INSTANCE_TYPE=very large\n", "--node-labels=" + region},
	} {
		t.Run(c.name, func(t *testing.T) {
			flags, err := InstanceFlags(fstest.MapFS{"run/metadata/" + c.file: {Data: []byte(c.text)}}, instance, 0)
			require.NoError(t, err)
			assert.Equal(t, c.want, flags)
		})
	}
	_, err := InstanceFlags(fstest.MapFS{}, instance, afterburnTime)
	require.ErrorContains(t, err, "afterburn.service")

	onlyOurs := fstest.MapFS{api.AttributesFile[1:]: {Data: []byte("AWS_INSTANCE_TYPE=m6i.large\n")}}
	_, err = InstanceFlags(onlyOurs, instance, 0)
	require.Error(t, err)
	flags, err := InstanceFlags(onlyOurs, instance, afterburnTime)
	require.NoError(t, err)
	assert.Equal(t, "--node-labels=node.kubernetes.io/instance-type=m6i.large,"+region, flags)
}

func TestInstanceFlagsFromPartsOfAttributes(t *testing.T) {
	instance := api.Instance{ProviderID: "gce://p/${GCP_HOSTNAME[1]}/${GCP_HOSTNAME[0]}", Type: "${GCP_MACHINE_TYPE[3]}", Zone: "${GCP_HOSTNAME[9]}"}
	text := "COREOS_GCE_HOSTNAME=demo.us-east1-b.c.p.internal\nCOREOS_GCE_MACHINE_TYPE=projects/1/machineTypes/e2-small\n"
	flags, err := InstanceFlags(fstest.MapFS{"run/metadata/flatcar": {Data: []byte(text)}}, instance, 0)
	require.NoError(t, err)
	assert.Equal(t, "--provider-id=gce://p/us-east1-b/demo --node-labels=node.kubernetes.io/instance-type=e2-small", flags)
}
