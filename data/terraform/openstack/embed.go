// Package openstack holds the Terraform root modules of the OpenStack platform.
package openstack

import "embed"

// FS holds the root modules cluster and bootstrap. The files in shared belong to both.
//
//go:embed cluster/*.tf bootstrap/*.tf shared/*.tf
var FS embed.FS
