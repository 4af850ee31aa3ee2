// Package openstack holds the Terraform root modules of the OpenStack platform.
package openstack

import "embed"

// FS has the folders cluster and bootstrap.
//
//go:embed cluster/*.tf bootstrap/*.tf
var FS embed.FS
