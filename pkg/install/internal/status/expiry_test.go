package status

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/installer/installer/pkg/api"
)

func TestExpiryWarnings(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	assert.Equal(t, []string{
		"soon: valid until 2030-12-01; run `rotate credentials` before then",
		"past: expired on 2029-12-31",
		"overdue: valid until 2030-01-21; it was not renewed in time; read the journal of cluster-agent on that master",
	}, expiryWarnings([]api.Expiry{
		{Name: "far", NotAfter: now.AddDate(1, 1, 0)},
		{Name: "soon", NotAfter: now.AddDate(0, 11, 0)},
		{Name: "past", NotAfter: now.AddDate(0, 0, -1)},
		{Name: "due", NotAfter: now.AddDate(0, 4, 0), Renewed: true},
		{Name: "overdue", NotAfter: now.AddDate(0, 0, 20), Renewed: true},
	}, now))
}
