// Package libvirt holds the Terraform root modules of the libvirt platform.
package libvirt

import "embed"

// FS has the folders cluster and bootstrap.
//
//go:embed cluster/*.tf bootstrap/*.tf
var FS embed.FS
