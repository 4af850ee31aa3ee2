// Package gcp embeds the Terraform modules of a cluster on Google Cloud.
package gcp

import "embed"

// FS holds the root modules cluster and bootstrap.
//
//go:embed cluster/*.tf bootstrap/*.tf
var FS embed.FS
