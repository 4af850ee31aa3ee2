package clusterlist

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/platform"
)

func TestAClusterIsAsOldAsItsOldestDatedResource(t *testing.T) {
	early, late := time.Unix(1, 0), time.Unix(2, 0)
	clusters := Oldest{}
	for _, created := range []time.Time{{}, late, early, {}, late} {
		clusters.Add("dated", created)
	}
	clusters.Add("bare", time.Time{})
	clusters.Add("", early)
	require.Equal(t, []platform.Found{{InfraID: "bare"}, {InfraID: "dated", Created: early}}, clusters.Found())
}
