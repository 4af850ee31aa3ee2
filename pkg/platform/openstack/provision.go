package openstack

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	modules "github.com/installer/installer/data/terraform/openstack"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/internal/tofu"
	"github.com/installer/installer/pkg/platform/openstack/internal/owned"
)

// Provision implements platform.Provisioner.
func (p *Platform) Provision(ctx context.Context, cluster platform.Cluster) (platform.Provisioned, error) {
	l, err := p.layOut(ctx, cluster)
	if err != nil {
		return platform.Provisioned{}, err
	}
	if err := l.checkState(); err != nil {
		return platform.Provisioned{}, err
	}
	if err := l.upload(ctx, p.log); err != nil {
		return platform.Provisioned{}, err
	}
	var release staged
	if l.needsStaging() {
		if release, err = l.stage(ctx, p.log); err != nil {
			return platform.Provisioned{}, err
		}
	}
	isNew := !l.BootstrapGone && !l.Restoring || !l.settings.APIFloatingIP.IsValid() && len(l.existing.Of(owned.FloatingIP)) == 0
	outputs, err := p.apply(ctx, l, release)
	if err != nil {
		return platform.Provisioned{}, err
	}
	if err := l.allowServiceAddresses(ctx, outputs.NetworkID); err != nil {
		return platform.Provisioned{}, err
	}
	if l.settings.UserManaged() {
		return p.announceBackends(ctx, l, outputs)
	}
	if l.BootstrapGone {
		if err := p.finishService(ctx, l, outputs.APIFloatingIP); err != nil {
			return platform.Provisioned{}, err
		}
	}
	if isNew {
		p.log.Info("Add these records to your DNS. The install does not wait for them:")
		for _, name := range []string{"api", "*.apps"} {
			p.log.Infof("  %s.%s. IN A %s", name, l.Config.ClusterDomain(), outputs.APIFloatingIP)
		}
	}
	text, err := json.Marshal(outputs)
	return platform.Provisioned{Endpoint: outputs.APIFloatingIP, Unpublished: true, Outputs: text}, err
}

// apply brings the state in line with the cloud, and has OpenTofu make what is missing.
func (p *Platform) apply(ctx context.Context, l *layout, release staged) (outputs clusterOutputs, err error) {
	userData, err := l.nodeUserData(ctx)
	if err != nil {
		return outputs, err
	}
	userData[l.service.Name] = release.service
	if err := l.removeLeftovers(ctx, p.log); err != nil {
		return outputs, err
	}
	if err := l.compareState(ctx); err != nil {
		return outputs, err
	}
	err = p.withModules(ctx, l, []string{release.token}, func(m rootModules) (err error) {
		outputs, err = m.Apply(ctx, l.clusterVariables(userData), func(made clusterOutputs) (*bootstrapVariables, error) {
			if !l.needsBootstrap() {
				return nil, nil
			}
			return new(l.bootstrapVariables(made, release.bootstrap)), nil
		})
		return err
	})
	return outputs, err
}

// Plan implements platform.Planner.
func (p *Platform) Plan(ctx context.Context, cluster platform.Cluster) ([]string, error) {
	const later = "known-after-apply"
	l, err := p.layOut(ctx, cluster)
	if err != nil {
		return nil, err
	}
	userData, err := l.nodeUserData(ctx)
	if err != nil {
		return nil, err
	}
	userData[l.service.Name] = later
	if err := l.compareState(ctx); err != nil {
		return nil, err
	}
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

// isProtected is true of all that existing servers depend on. Their own resources are not in the state.
func (l *layout) isProtected(address string) bool {
	isNew := func(s server) bool {
		return !l.hasServer(s.Name) && strings.HasSuffix(address, fmt.Sprintf("[%q]", s.Name))
	}
	return len(l.existing.Of(owned.Server)) > 0 && !strings.HasPrefix(address, ruleType+".") && !slices.ContainsFunc(l.servers(), isNew)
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
		Env: l.cloud.Environment(token), Secrets: append(secrets, token), Protected: l.isProtected, Forget: l.forget,
	})
}
