package install

import (
	"context"
	"fmt"
	"net"
	"strings"

	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
)

// Serve boots the config's hosts over the network, until ctx ends or the timeout is over.
// It takes no lock, so that the other commands can run beside it.
func (i *Installer) Serve(ctx context.Context, address string) error {
	text, err := installconfig.Read(i.dir.Path)
	if err != nil {
		return exitConfig.wrap(err)
	}
	config, _, err := i.parseConfig(text)
	if err != nil {
		return exitConfig.wrap(err)
	}
	p, err := i.platform(config.Platform.Name())
	if err != nil {
		return exitConfig.wrap(err)
	}
	server, ok := p.(platform.BootServer)
	if !ok {
		return fmt.Errorf("platform %s boots its machines itself; run `create cluster`", p.Name())
	}
	if err := i.log.copyTo(i.dir); err != nil {
		return err
	}
	// Before the image is built or fetched, which takes minutes.
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("%w; give --listen another address, such as 192.0.2.1:8080", err)
	}
	defer listener.Close()

	serving := ctx
	if i.options.Timeout > 0 {
		var cancel context.CancelFunc
		serving, cancel = i.limit(ctx, 0)
		defer cancel()
	}
	err = server.Serve(serving, platform.Boot{
		Log: i.log, Dir: i.dir, Config: config, Listener: listener,
		ReleaseDir: i.dir.Join(releaseFolder), OSImage: i.setting("OS_IMAGE_OVERRIDE"),
	})
	// An interrupt is how a server is meant to end.
	if err != nil || ctx.Err() != nil {
		return err
	}
	var stuck []string
	for _, host := range server.Hosts(i.dir, config) {
		if host.Hint != "" {
			stuck = append(stuck, host.Name+" "+host.Hint)
		}
	}
	if stuck != nil {
		return exitInfrastructure.wrap(fmt.Errorf("%w, and not every host is installed:\n  %s", context.Cause(serving), strings.Join(stuck, "\n  ")))
	}
	return nil
}
