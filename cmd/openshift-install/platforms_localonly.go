//go:build localonly

package main

import (
	"github.com/installer/installer/pkg/install"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/local"
)

// platforms leaves out all but local, since the clouds' libraries are a large part of a first build.
func platforms(log *install.Log, _ platform.Prompter) []platform.Platform {
	return []platform.Platform{local.New(log)}
}

func servedAsProvider() bool { return false }
