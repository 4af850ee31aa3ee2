package sweep

import (
	"context"
	"testing"

	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/platform"
)

func TestMarks(t *testing.T) {
	const tag = "kubernetes.io/cluster/demo-aaaaa"
	m, err := newMarks("demo-aaaaa", []map[string]string{{tag: "owned"}, {"openshiftClusterID": "1", "stage": ""}})
	require.NoError(t, err)
	for _, c := range []struct {
		name  string
		tags  tags
		match bool
		other string
	}{
		{"the cluster's tag", tags{tag: "owned"}, true, ""},
		{"all of the second map", tags{"openshiftClusterID": "1", "stage": ""}, true, ""},
		{"a missing tag is not an empty one", tags{"openshiftClusterID": "1"}, false, ""},
		{"shared, whatever else it has", tags{tag: "shared", "openshiftClusterID": "1", "stage": ""}, false, ""},
		{"a name", tags{"Name": "demo-aaaaa"}, false, ""},
		{"a longer infra ID", tags{tag + "-b": "owned"}, false, "demo-aaaaa-b"},
		{"shared with another cluster", tags{tag + "-b": "shared"}, false, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			assert.Equal(t, c.match, m.match(c.tags))
			assert.Equal(t, c.other, m.otherOwner(c.tags))
		})
	}
}

func TestAnswersToADelete(t *testing.T) {
	answer := func(code, message string) error {
		i := item{remove: func(context.Context) error { return &smithy.GenericAPIError{Code: code, Message: message} }}
		return i.resource().Delete(t.Context())
	}
	for _, code := range []string{"InvalidVpcID.NotFound", "NatGatewayNotFound", "InvalidLaunchTemplateName.NotFoundException", "NoSuchEntity"} {
		assert.NoError(t, answer(code, ""), code)
	}
	assert.NoError(t, answer("ValidationError", "AutoScalingGroup name not found"))

	for _, code := range []string{"UnauthorizedOperation", "AccessDenied", "OperationNotPermitted"} {
		assert.ErrorIs(t, answer(code, ""), platform.ErrRefused, code)
	}
	for _, code := range []string{"DependencyViolation", "ValidationError"} {
		err := answer(code, "")
		assert.Error(t, err, code)
		assert.NotErrorIs(t, err, platform.ErrRefused, code)
	}
}
