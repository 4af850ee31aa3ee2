package graph

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestInfraPrefix(t *testing.T) {
	for _, test := range []struct{ name, cluster, want string }{
		{"plain", "demo", "demo"},
		{"runs collapse", "a.b--c.-d", "a-b-c-d"},
		{"cut", "abcdefghijklmnopqrstuvwxyz", "abcdefghijklmnopqrstu"},
		{"no dash trails the cut", "abcdefghijklmnopqrst.uvwxyz", "abcdefghijklmnopqrst"},
	} {
		t.Run(test.name, func(t *testing.T) { require.Equal(t, test.want, infraPrefix(test.cluster)) })
	}
}
