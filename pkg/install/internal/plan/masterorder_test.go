package plan

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/internal/revision"
)

func voter(name string, healthy bool, reason string) Master {
	return Master{Name: name, Member: revision.Member{ID: name}, Healthy: healthy, Reason: reason}
}

func TestTheOrderOfMasters(t *testing.T) {
	a, b, c := voter("a", true, ""), voter("b", true, ""), voter("c", true, "")
	for name, test := range map[string]struct {
		masters             []Master
		wanted, spare, want string
	}{
		"nothing":               {[]Master{a, b, voter("c", false, "")}, "a b c", "s", ""},
		"one of three":          {[]Master{a, voter("b", true, askedFor), c}, "a b c", "s", "-b +b"},
		"the dead first":        {[]Master{voter("a", true, askedFor), b, voter("c", false, askedFor)}, "a b c", "s", "-c +c -a +a"},
		"the only one":          {[]Master{voter("a", true, askedFor)}, "a", "s", "+s -a +a -s"},
		"new settings":          {[]Master{voter("a", true, newSettings), voter("b", true, newSettings), c}, "a b c", "s", "+s -a +a -b +b -s"},
		"resumed with a spare":  {[]Master{voter("b", true, newSettings), c, voter("s", true, "")}, "a b c", "s", "+a -b +b -s"},
		"grow":                  {[]Master{a}, "a b c", "s", "+b +c"},
		"shrink, with one dead": {[]Master{a, b, voter("c", false, "")}, "a", "s", "-c -b"},
		"the user's only one":   {[]Master{voter("a", true, askedFor)}, "a", "", "+" + NewMaster + " -a"},
	} {
		t.Run(name, func(t *testing.T) {
			steps, err := orderMasters(test.masters, strings.Fields(test.wanted), test.spare)
			require.NoError(t, err)
			var got []string
			for _, step := range steps {
				got = append(got, map[bool]string{true: "+", false: "-"}[step.Add]+step.Name)
			}
			assert.Equal(t, test.want, strings.Join(got, " "))
		})
	}
	_, err := orderMasters([]Master{voter("a", true, askedFor), b, voter("c", false, "")}, []string{"a", "b", "c"}, "s")
	require.ErrorContains(t, err, "not healthy on c")
	_, err = orderMasters([]Master{a, b, voter("c", false, newSettings)}, []string{"a", "b", "c"}, "s")
	assert.ErrorContains(t, err, "not healthy on c", "new settings do not give up a master that is down")
}

func TestTheSuccessorOfTheUsersOnlyMasterIsKept(t *testing.T) {
	assert.Equal(t, []string{"b"}, keptMasters([]Master{voter("a", true, askedFor), voter("b", true, "")}, 1))
}

func TestNoOrderOfMastersCostsTheQuorum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	planned := 0
	for range 2000 {
		var masters []Master
		var wanted []string
		healthy := map[string]bool{}
		for n := range 1 + random.IntN(5) {
			m := voter(fmt.Sprint(n), random.IntN(5) > 0, []string{"", "", askedFor, newSettings}[random.IntN(4)])
			masters, healthy[m.Name] = append(masters, m), m.Healthy
		}
		for n := range 1 + random.IntN(5) {
			wanted = append(wanted, fmt.Sprint(n))
		}
		count := func() int {
			return len(slices.DeleteFunc(slices.Collect(maps.Values(healthy)), func(up bool) bool { return !up }))
		}
		steps, err := orderMasters(masters, wanted, "spare")
		if err != nil || count() <= len(healthy)/2 {
			continue
		}
		planned++
		for _, step := range steps {
			require.True(t, step.Dead || count() == len(healthy), "a change while a member is down: %v", steps)
			_, exists := healthy[step.Name]
			require.NotEqual(t, step.Add, exists, steps)
			if delete(healthy, step.Name); step.Add {
				healthy[step.Name] = true
			}
			require.Greater(t, count(), len(healthy)/2, steps)
		}
		require.Equal(t, wanted, slices.Sorted(maps.Keys(healthy)), steps)
	}
	assert.Greater(t, planned, 500)
}
