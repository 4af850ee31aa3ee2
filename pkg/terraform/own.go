package terraform

import (
	"os"
	"path/filepath"
)

const providerPrefix = "terraform-provider-"

// StartedAs reports whether this process is to be a provider that the installer carries. That is
// told by the name under which it runs: a plugin's variables also reach what other plugins start.
func StartedAs(provider string) bool { return filepath.Base(os.Args[0]) == providerPrefix+provider }
