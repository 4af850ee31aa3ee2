package local

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/installer/installer/internal/container"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
)

// shared is what the cluster shares with the host.
func shared(spec platform.Cluster) installconfig.LocalHost {
	if spec.Config == nil {
		return installconfig.LocalHost{}
	}
	return spec.Config.Platform.Local.Shared()
}

// hostFolders are those that nodes mount.
func hostFolders(spec platform.Cluster) (folders []container.HostFolder, err error) {
	for _, mount := range shared(spec).Mounts {
		source := mount.HostPath
		if !filepath.IsAbs(source) {
			source = filepath.Join(spec.Dir, source)
		}
		if info, err := os.Stat(source); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("platform.local.host.mounts: this host has no folder %s; make it", source)
		}
		folders = append(folders, container.HostFolder{Source: source, At: mount.NodePath, ReadOnly: mount.ReadOnly})
	}
	return folders, nil
}
