package access

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSwapKeepsASnippetsKeys(t *testing.T) {
	assert.Equal(t, "from a snippet\nkept\nnew\n", swap("old\nkept\nfrom a snippet\n", []string{"kept", "old"}, []string{"kept", "new"}))
	assert.Equal(t, "from a snippet\n", swap("old\nfrom a snippet\n", []string{"old"}, nil))
}
