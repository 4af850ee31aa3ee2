package libvirt

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/sirupsen/logrus"

	modules "github.com/installer/installer/data/terraform/libvirt"
	"github.com/installer/installer/internal/diskimage"
	"github.com/installer/installer/internal/osimage"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/internal/tofu"
)

// Provision implements platform.Provisioner. It also starts those of Cluster.Machines that are shut off.
func (p *Platform) Provision(ctx context.Context, cluster platform.Cluster) (platform.Provisioned, error) {
	if cluster.ReplaceGateway {
		if err := p.deleteGateway(ctx, cluster); err != nil {
			return platform.Provisioned{}, err
		}
	}
	l, err := p.layOut(ctx, cluster)
	if err != nil {
		return platform.Provisioned{}, err
	}
	if !l.kvm {
		p.log.Warn("libvirt's host has no KVM, so the machines are emulated, and many times slower")
	}
	if !l.daemon.Local() {
		p.log.Warnf("This host must reach %s, which lies behind NAT on libvirt's host; a tunnel such as sshuttle's does that", l.network)
	}
	outputs, err := p.apply(ctx, l)
	if err != nil {
		return platform.Provisioned{}, err
	}
	for _, g := range l.guests() {
		p.log.Infof("Machine %s is at %s", g.Name, g.address)
	}
	text, err := json.Marshal(outputs)
	return platform.Provisioned{Bootstrap: api.Host(l.network, bootstrapIndex).String(), Outputs: text}, err
}

func (p *Platform) apply(ctx context.Context, l *layout) (outputs clusterOutputs, err error) {
	image, err := l.image(ctx, p.log)
	if err != nil {
		return outputs, err
	}
	if err := l.stage(); err != nil {
		return outputs, err
	}
	return p.modules(l).Apply(ctx, l.clusterVariables(image), func(clusterOutputs) (*bootstrapVariables, error) {
		return new(l.bootstrapVariables()), nil
	})
}

// Plan implements platform.Planner.
func (p *Platform) Plan(ctx context.Context, cluster platform.Cluster) ([]string, error) {
	l, err := p.layOut(ctx, cluster)
	if err != nil {
		return nil, err
	}
	var bootstrap *tofu.BootstrapPlan[bootstrapVariables]
	if l.bootstrap != nil {
		bootstrap = &tofu.BootstrapPlan[bootstrapVariables]{Variables: l.bootstrapVariables()}
	}
	return p.modules(l).Plan(ctx, l.clusterVariables(""), bootstrap)
}

type rootModules = tofu.Modules[clusterVariables, clusterOutputs, bootstrapVariables]

func (p *Platform) modules(l *layout) rootModules {
	root := rootModules{Log: p.log, Cluster: l.Cluster, Files: modules.FS, Provider: name}
	protected := []string{"libvirt_network.cluster", "libvirt_pool.cluster", "libvirt_volume.image"}
	for _, machine := range l.defined {
		if l.gateway != nil && machine == l.gateway.Name {
			continue
		}
		addresses := []string{
			tofu.Address("libvirt_domain.machine", machine), tofu.Address("libvirt_volume.disk", machine), tofu.Address("libvirt_volume.ignition", machine),
		}
		protected = append(protected, addresses...)
		if !slices.ContainsFunc(l.nodes, func(g guest) bool { return g.Name == machine }) {
			root.Forget = append(root.Forget, addresses...)
		}
	}
	root.Protected = func(address string) bool { return slices.Contains(protected, address) }
	return root
}

// image returns the file to upload. A cluster keeps the image that it has, and then needs none.
func (l *layout) image(ctx context.Context, log logrus.FieldLogger) (string, error) {
	switch {
	case l.hasImage:
		return "", nil
	case l.OSImage != "":
		path, err := osimage.Fetch(ctx, log, l.OSImage, l.Dir)
		return path, overrideError(err)
	}
	files, err := diskimage.Build(ctx, log)
	return files.Disk, err
}

// stage writes the other files to upload. They reach the provider by path, so no secret is in OpenTofu's state.
func (l *layout) stage() error {
	if err := os.MkdirAll(l.workFile(""), 0o700); err != nil {
		return err
	}
	for _, g := range l.guests() {
		if g.Name == gatewayName(l.Metadata.InfraID) && l.gateway != nil {
			if err := l.stageGateway(); err != nil {
				return err
			}
			continue
		}
		role, err := os.ReadFile(platform.IgnitionFile(l.Dir, g.Pool))
		if err != nil {
			return err
		}
		config, err := ignition.Guest{Hostname: g.Name, Role: role, ReleaseDisk: g.Pool == api.BootstrapPool}.Render()
		if err != nil {
			return err
		}
		if err := os.WriteFile(l.ignitionFile(g), config, 0o600); err != nil {
			return err
		}
	}
	if l.bootstrap == nil {
		return nil
	}
	return writeFile(l.releaseFile(), l.Release.WriteArchive)
}

func (l *layout) workFile(name string) string { return filepath.Join(l.Dir, api.WorkFolder, name) }
func (l *layout) ignitionFile(g guest) string { return l.workFile(g.Name + ".ign") }
func (l *layout) releaseFile() string         { return l.workFile("release.tar") }

func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
