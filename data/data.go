// Package data embeds the files that the installer renders.
package data

import "embed"

// FS holds the add-ons, the manifest templates, the systemd units and the nodes' other files.
//
//go:embed addons manifests systemd node
var FS embed.FS
