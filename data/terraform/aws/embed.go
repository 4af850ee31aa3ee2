// Package aws embeds the Terraform modules of a cluster on AWS.
package aws

import "embed"

// FS holds the root modules cluster and bootstrap. The files in shared belong to both.
//
//go:embed cluster/*.tf bootstrap/*.tf shared/*.tf
var FS embed.FS
