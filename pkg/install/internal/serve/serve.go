// Package serve boots the machines of a platform that has the user make them.
package serve

import (
	"context"
	"fmt"
	"net"
	"strings"

	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/platform"
)

// Run boots the config's hosts over the network, until ctx ends or the timeout is over.
// It takes no lock, so that the other commands can run beside it.
func Run(ctx context.Context, env *command.Env, address string) error {
	config, err := workdir.ReadConfig(env)
	if err != nil {
		return err
	}
	p, err := env.Platform(config.Platform.Name())
	if err != nil {
		return exit.Config.Wrap(err)
	}
	server, ok := p.(platform.BootServer)
	if !ok {
		return fmt.Errorf("platform %s boots its machines itself; run `create cluster`", p.Name())
	}
	if err := env.StartLog(); err != nil {
		return err
	}
	// Before the image is built or fetched, which takes minutes.
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("%w; give --listen another address, such as 192.0.2.1:8080", err)
	}
	defer listener.Close()

	serving := ctx
	if env.Timeout > 0 {
		var cancel context.CancelFunc
		serving, cancel = env.Limit(ctx, 0)
		defer cancel()
	}
	err = server.Serve(serving, platform.Boot{
		Log: env.Log, Dir: env.Dir, Config: config, Listener: listener,
		ReleaseDir: env.Dir.Join(graph.ReleaseFolder), OSImage: env.Setting("OS_IMAGE_OVERRIDE"),
	})
	// An interrupt is how a server is meant to end.
	if err != nil || ctx.Err() != nil {
		return err
	}
	var stuck []string
	for _, host := range server.Hosts(env.Dir, config) {
		if host.Hint != "" {
			stuck = append(stuck, host.Name+" "+host.Hint)
		}
	}
	if stuck != nil {
		return exit.Infrastructure.Wrap(fmt.Errorf("%w, and not every host is installed:\n  %s", context.Cause(serving), strings.Join(stuck, "\n  ")))
	}
	return nil
}
