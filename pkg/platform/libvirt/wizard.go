package libvirt

import (
	"context"

	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/libvirt/internal/daemon"
)

// Interview implements platform.Interviewer. A daemon that does not answer gets a warning, since the config may be for later.
func (p *Platform) Interview(ctx context.Context, ask platform.Prompter) (platform.Answers, error) {
	for {
		uri, err := ask.Input(ctx, platform.Question{
			Message: "Libvirt Connection URI",
			Help:    "The daemon that runs the machines: " + defaultURI + " on this host, or qemu+ssh://user@host/system.",
			Default: defaultURI,
		})
		if err != nil {
			return platform.Answers{}, err
		}
		d, err := p.daemon(uri)
		if err != nil {
			p.log.Error(err)
			continue
		}
		if _, err := daemon.Ask(ctx, d, daemon.Conn.HasKVM); err != nil {
			p.log.Warn(err)
		}
		return platform.Answers{Platform: installconfig.Platform{Libvirt: &installconfig.Libvirt{URI: uri}}}, ctx.Err()
	}
}
