package status

import (
	"fmt"
	"time"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

const (
	// rotationNotice is how long before its end `status` warns of a certificate that nothing renews.
	rotationNotice = pki.OneYear
	// renewalNotice is the same for one that a master should have renewed three months earlier.
	renewalNotice = 30 * 24 * time.Hour
)

// expiryWarnings says which certificates end soon, and what to do about each.
func expiryWarnings(certificates []api.Expiry, now time.Time) []string {
	warnings := []string{}
	for _, c := range certificates {
		notice, advice := rotationNotice, "run `rotate credentials` before then"
		if c.Renewed {
			notice, advice = renewalNotice, "it was not renewed in time; read the journal of cluster-agent on that master"
		}
		switch date := c.NotAfter.UTC().Format(time.DateOnly); {
		case c.NotAfter.IsZero() || c.NotAfter.Sub(now) > notice:
		case c.NotAfter.Before(now) && !c.Renewed:
			warnings = append(warnings, fmt.Sprintf("%s: expired on %s", c.Name, date))
		default:
			warnings = append(warnings, fmt.Sprintf("%s: valid until %s; %s", c.Name, date, advice))
		}
	}
	return warnings
}

// firstExpiry is when the oldest CA expires. They differ once some have been rotated, or added by an upgrade.
func firstExpiry(keys pki.Keys) (first time.Time) {
	for _, ca := range keys.Authorities {
		if end := ca.NotAfter(); first.IsZero() || end.Before(first) {
			first = end
		}
	}
	return first
}
