// Package gcp embeds the Terraform modules of a cluster on Google Cloud.
package gcp

import "embed"

// FS holds the root modules cluster and bootstrap. The files in shared belong to both.
//
//go:embed cluster/*.tf bootstrap/*.tf shared/*.tf
var FS embed.FS
