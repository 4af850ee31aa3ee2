package openstack

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	modules "github.com/installer/installer/data/terraform/openstack"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/internal/tofu"
)

// maxUserData is what fits in Nova's 65,535 bytes once it is base64.
const maxUserData = 65535 / 4 * 3

// Provision implements platform.Provisioner.
func (p *Platform) Provision(ctx context.Context, cluster platform.Cluster) (platform.Provisioned, error) {
	l, err := p.layOut(ctx, cluster)
	if err != nil {
		return platform.Provisioned{}, err
	}
	userData, err := l.nodeUserData()
	if err != nil {
		return platform.Provisioned{}, err
	}
	if err := l.clearStrays(ctx, p.log); err != nil {
		return platform.Provisioned{}, err
	}
	if err := l.upload(ctx, p.log); err != nil {
		return platform.Provisioned{}, err
	}
	staged, err := l.stage(ctx, p.log)
	if err != nil {
		return platform.Provisioned{}, err
	}
	userData[l.service.config()] = staged.service

	var outputs clusterOutputs
	err = p.withModules(ctx, l, []string{staged.token}, func(m rootModules) (err error) {
		outputs, err = m.Apply(ctx, l.clusterVariables(userData), func(made clusterOutputs) (*bootstrapVariables, error) {
			if !l.needsBootstrap() {
				return nil, nil
			}
			return new(l.bootstrapVariables(made, staged.bootstrap)), nil
		})
		return err
	})
	if err != nil {
		return platform.Provisioned{}, err
	}

	p.log.Info("Add these records to your DNS. The install does not wait for them:")
	for _, name := range []string{"api", "*.apps"} {
		p.log.Infof("  %s.%s. IN A %s", name, l.Config.ClusterDomain(), outputs.APIFloatingIP)
	}
	text, err := json.Marshal(outputs)
	return platform.Provisioned{Endpoint: outputs.APIFloatingIP, Unpublished: true, Outputs: text}, err
}

// Plan implements platform.Planner.
func (p *Platform) Plan(ctx context.Context, cluster platform.Cluster) ([]string, error) {
	const later = "known-after-apply"
	l, err := p.layOut(ctx, cluster)
	if err != nil {
		return nil, err
	}
	userData, err := l.nodeUserData()
	if err != nil {
		return nil, err
	}
	userData[l.service.config()] = later
	var steps []string
	if l.image.ID == "" {
		steps, l.image.ID = append(steps, "upload the operating system's image to Glance"), later
	}
	if l.needsStaging() {
		steps = append(steps, "stage the release in Glance, with a token to fetch it")
	}
	var bootstrap *tofu.BootstrapPlan[bootstrapVariables]
	if l.needsBootstrap() {
		placeholders := clusterOutputs{NetworkID: later, SubnetID: later, MasterSecurityGroupID: later}
		bootstrap = &tofu.BootstrapPlan[bootstrapVariables]{Variables: l.bootstrapVariables(placeholders, later)}
	}
	err = p.withModules(ctx, l, nil, func(m rootModules) error {
		more, err := m.Plan(ctx, l.clusterVariables(userData), bootstrap)
		steps = append(steps, more...)
		return err
	})
	return steps, err
}

func (l *layout) nodeUserData() (map[string]string, error) {
	userData := map[string]string{}
	for _, node := range l.nodes {
		text, err := os.ReadFile(filepath.Join(l.Dir, node.config()))
		if err != nil {
			return nil, err
		}
		if len(text) > maxUserData {
			return nil, fmt.Errorf("%s has %d bytes, and Nova takes %d as user data; host what you added, and merge it by URL", node.config(), len(text), maxUserData)
		}
		userData[node.config()] = string(text)
	}
	return userData, nil
}

// isIrreplaceable is true of a master's resources, and of the service machine's while it works.
func (l *layout) isIrreplaceable(address string) bool {
	servers := l.masters()
	if l.hasServer(l.service) {
		servers = append(servers, l.service)
	}
	return slices.ContainsFunc(servers, func(s server) bool { return strings.HasSuffix(address, fmt.Sprintf("[%q]", s.Name)) })
}

type rootModules = tofu.Modules[clusterVariables, clusterOutputs, bootstrapVariables]

// withModules gives OpenTofu a token of its own, for as long as use takes.
func (p *Platform) withModules(ctx context.Context, l *layout, secrets []string, use func(rootModules) error) error {
	token, err := l.cloud.NewToken(ctx)
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		if err := l.cloud.Revoke(ctx, token); err != nil {
			p.log.Warnf("OpenTofu's token is left to expire: %v", err)
		}
	}()

	return use(rootModules{
		Log: p.log, Cluster: l.Cluster, Files: modules.FS, Provider: p.Name(),
		Env: l.cloud.Environment(token), Secrets: append(secrets, token), Irreplaceable: l.isIrreplaceable,
	})
}
