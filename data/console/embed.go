// Package console embeds the templates and the static files of `openshift-install console`.
package console

import "embed"

// FS holds the templates, and the folder static.
//
//go:embed *.html static
var FS embed.FS
