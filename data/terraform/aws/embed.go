// Package aws embeds the Terraform modules of a cluster on AWS.
package aws

import "embed"

// FS holds the root modules cluster and bootstrap.
//
//go:embed cluster/*.tf bootstrap/*.tf
var FS embed.FS
