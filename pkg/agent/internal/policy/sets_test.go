package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExceptionsAreCutOutOfTheirBlock(t *testing.T) {
	for entries, want := range map[string]string{
		"10.0.0.1; 10.0.0.2":                                 "[10.0.0.1/32 10.0.0.2/32]",
		"10.0.0.7/24; 10.0.0.64/26 nomatch":                  "[10.0.0.0/26 10.0.0.128/25]",
		"0.0.0.0/1; 128.0.0.0/1; 64.0.0.0/2 nomatch":         "[0.0.0.0/2 128.0.0.0/1]",
		"10.0.0.0/25; 10.0.0.0/24; 10.0.0.0/25 nomatch":      "[10.0.0.0/25 10.0.0.128/25]",
		"10.0.0.0/31; 10.0.0.0/32 nomatch; 10.0.0.1 nomatch": "[]",
	} {
		var s set
		for entry := range strings.SplitSeq(entries, "; ") {
			s.entries = append(s.entries, strings.Fields(entry))
		}
		got, err := s.prefixes()
		require.NoError(t, err)
		assert.Equal(t, want, fmt.Sprint(got), entries)
	}
}
