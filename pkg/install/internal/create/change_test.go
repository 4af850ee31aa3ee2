package create

import (
	"context"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/platform"
)

type grouped struct {
	platform.Provisioner
	members []platform.Member
}

func (g grouped) Members(context.Context, platform.Cluster) ([]platform.Member, error) {
	return g.members, nil
}

func TestSurplusIsTheIdleAndThenTheNewest(t *testing.T) {
	var g grouped
	var nodes []live.Node
	for n, set := range []string{"a", "a", "a", "a", "gone"} {
		address := netip.AddrFrom4([4]byte{192, 0, 2, byte(n)})
		g.members, nodes = append(g.members, platform.Member{Set: set, Address: address}), append(nodes, live.Node{Address: address, Ready: n != 0})
	}
	dismissed, err := surplus(t.Context(), g, platform.Cluster{Sets: []api.MachineSet{{Name: "a", Replicas: 2}}}, nodes)
	require.NoError(t, err)
	var numbers []byte
	for _, member := range dismissed {
		numbers = append(numbers, member.Address.As4()[3])
	}
	assert.ElementsMatch(t, []byte{0, 3, 4}, numbers)
}
