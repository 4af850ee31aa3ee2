// Package none embeds what the user's own machines and network are set up with.
package none

import "embed"

// FS holds the scripts and units of a network boot, and the templates of the DNS and balancer settings.
//
//go:embed boot network
var FS embed.FS
