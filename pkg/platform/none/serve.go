package none

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/none/internal/netboot"
)

// Serve implements platform.BootServer.
func (Platform) Serve(ctx context.Context, boot platform.Boot) error {
	hosts := slices.DeleteFunc(slices.Clone(boot.Config.Platform.None.Hosts), func(h installconfig.Host) bool { return h.MACAddress == "" })
	if len(hosts) == 0 {
		return errors.New("there is no machine to boot: list them in platform.none.hosts, each with its macAddress and installDisk")
	}
	server, err := netboot.NewServer(boot.Log, boot.Dir, hosts, boot.ReleaseDir)
	if err != nil {
		return err
	}
	system, err := netboot.FindSystem(ctx, boot.Log, boot.OSImage)
	if err != nil {
		return fmt.Errorf("the system to install: %w", err)
	}
	return server.Serve(ctx, boot.Listener, system)
}

// Hosts implements platform.BootServer.
func (Platform) Hosts(dir asset.Dir, config *installconfig.Config) []api.Expected {
	var hosts []api.Expected
	for _, host := range config.Platform.None.Hosts {
		hosts = append(hosts, api.Expected{Name: host.Name, Pool: host.Role, Hint: netboot.Hint(dir, host)})
	}
	return hosts
}
