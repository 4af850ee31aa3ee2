package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCheck(t *testing.T) {
	for _, c := range []struct{ importer, imported, want string }{
		{"cmd/openshift-install", module + "pkg/platform/aws", ""},
		{"pkg/platform/aws/internal/sweep", "github.com/aws/aws-sdk-go-v2/aws", ""},
		{"pkg/platform/aws", module + "pkg/platform/internal/tofu", ""},
		{"pkg/install/internal/plan", module + "pkg/installconfig", ""},
		{"pkg/api", "net/netip", ""},
		{"pkg/platform/aws", module + "pkg/platform/openstack", "no platform imports another"},
		{"pkg/platform/local", module + "data/none", "no platform imports another"},
		{"pkg/install/internal/create", module + "pkg/platform/local", "know platforms"},
		{"pkg/platform/internal/tofu", "github.com/aws/aws-sdk-go-v2/aws", "know platforms"},
		{"pkg/manifests", module + "pkg/install", "point down"},
		{"pkg/installconfig", module + "pkg/install", "point down"},
		{"pkg/platform/none", module + "pkg/wizard", "point down"},
		{"internal/kubeapply", module + "pkg/agent", "point down"},
		{"cmd/cluster-agent", module + "test/releasetest", "point down"},
		{"pkg/new", "fmt", "pkg/new is not in the layout"},
	} {
		if err := check(module+c.importer, c.imported); c.want == "" {
			assert.NoError(t, err, c)
		} else {
			assert.ErrorContains(t, err, c.want, c)
		}
	}
}
