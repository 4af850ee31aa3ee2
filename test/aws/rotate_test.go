//go:build e2e

package aws

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func TestAGroupsNewWorkerJoinsAfterARotation(t *testing.T) {
	s := newStage(t, config("demo", 1, 1))
	s.install(t)
	before := s.inventory(t)
	t.Log(s.Install("rotate", "credentials", "--only", "cas,pool-tokens", "--timeout", "10m").OK(t))
	assert.ElementsMatch(t, instanceIDs(before.servers), instanceIDs(s.inventory(t).servers))

	// The installer takes no part in this, so the launch template must have the new pointer config.
	old := before.named("-worker")[0]
	_, err := autoscaling.NewFromConfig(s.endpoint.Config()).TerminateInstanceInAutoScalingGroup(t.Context(),
		&autoscaling.TerminateInstanceInAutoScalingGroupInput{InstanceId: old.InstanceId, ShouldDecrementDesiredCapacity: new(false)})
	require.NoError(t, err)
	harness.Eventually(t, func(t *assert.CollectT) {
		others := s.Kubectl("get", "nodes", "--field-selector", "metadata.name!="+old.hostname()).OK(t)
		assert.Equal(t, 2, strings.Count(others, " Ready "), others)
	})
}
