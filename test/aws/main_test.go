//go:build e2e

// Package aws runs the built binary, with the real OpenTofu and provider, against moto.
package aws

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/moto"
)

func TestMain(m *testing.M) { harness.Main(m) }

// stockImages are settings for moto.Start: images of Flatcar and Fedora CoreOS, and some to pass over.
func stockImages(t testing.TB) []string {
	path, err := filepath.Abs("testdata/images.json")
	require.NoError(t, err)
	return []string{"MOTO_AMIS_PATH=" + path}
}

// seed makes the public zone example.com, and returns its ID.
func seed(t testing.TB, endpoint moto.Endpoint) string {
	made, err := route53.NewFromConfig(endpoint.Config()).CreateHostedZone(t.Context(), &route53.CreateHostedZoneInput{
		Name: new("example.com"), CallerReference: new("seed"),
	})
	require.NoError(t, err)
	return filepath.Base(*made.HostedZone.Id)
}

// config is the least that a user writes, without the ingress add-on, which would take port 80.
func config(name string, masters, workers int) string {
	return fmt.Sprintf(`apiVersion: v1
baseDomain: example.com
metadata: {name: %s}
platform: {aws: {region: %s}}
controlPlane: {replicas: %d}
compute: [{name: worker, replicas: %d}]
addons: []
`, name, moto.Region, masters, workers)
}
