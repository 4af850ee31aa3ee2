package platform

import (
	"os"
	"path/filepath"

	"github.com/installer/installer/pkg/api"
)

// IgnitionFile is the path of the config from which a new machine of a pool boots. It is <pool>.ign in
// the install directory, unless api.WorkFolder has one for a master that comes after the install.
func IgnitionFile(dir, pool string) string {
	later := filepath.Join(dir, api.WorkFolder, pool+".ign")
	if _, err := os.Stat(later); err == nil {
		return later
	}
	return filepath.Join(dir, pool+".ign")
}
