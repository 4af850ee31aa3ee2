// Package release embeds the inputs of a release.
package release

import "embed"

// Lock is the lock file, which pins every component.
//
//go:embed lock.yaml
var Lock []byte

// Modules holds, as modules/<name>/, the Go modules that components are built
// from. Their files end in ".txt" because go:embed skips nested modules.
//
//go:embed modules
var Modules embed.FS
