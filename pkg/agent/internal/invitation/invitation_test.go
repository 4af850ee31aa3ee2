package invitation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/api"
)

func TestAnInvitationWorksOnceAndExpires(t *testing.T) {
	now := time.Now()
	late := now.Add(2 * time.Hour)
	first, second := host.Identity{MachineID: "1", Name: "master"}, host.Identity{MachineID: "2", Name: "master"}
	r := record{TokenHash: api.HashToken("token"), Expires: now.Add(time.Hour)}

	require.Error(t, r.register("token", first, now), "before the config was fetched")
	require.Error(t, r.serve("other", now))
	require.Error(t, r.serve("token", late))
	require.NoError(t, r.serve("token", now))
	require.Error(t, r.serve("token", now), "a second time")

	require.Error(t, r.register("other", first, now))
	require.Error(t, r.register("token", first, late))
	require.NoError(t, r.register("token", first, now))
	require.NoError(t, r.register("token", first, now), "the same machine may ask again")
	require.Error(t, r.register("token", second, now))

	require.Error(t, (&record{Expires: late}).serve("", now), "a revoked one")
}
