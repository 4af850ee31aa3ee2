// Package images embeds the definition of the node image.
package images

import "embed"

// Node holds node/build.sh and what it copies into the image.
//
//go:embed node
var Node embed.FS

// Disk holds disk/build.sh, which makes the node image bootable, and all that Node holds.
//
//go:embed node disk
var Disk embed.FS
