package gcp

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	modules "github.com/installer/installer/data/terraform/gcp"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/gcp/internal/google"
	"github.com/installer/installer/pkg/platform/gcp/internal/owned"
	"github.com/installer/installer/pkg/platform/gcp/internal/preflight"
	"github.com/installer/installer/pkg/platform/internal/tofu"
)

var _ platform.Planner = (*Platform)(nil)

type rootModules = tofu.Modules[clusterVariables, clusterOutputs, bootstrapVariables]

// Provision implements platform.Provisioner. Names are unique on Google Cloud, so the modules import
// whatever has the cluster's mark and is not in their state, be that stale, lost or cut short by a kill.
func (p *Platform) Provision(ctx context.Context, cluster platform.Cluster) (platform.Provisioned, error) {
	killed := tofu.ClusterState(cluster.Dir).WasKilled() || tofu.BootstrapState(cluster.Dir).WasKilled()
	result, err := p.provision(ctx, cluster)
	if err != nil && killed && ctx.Err() == nil {
		p.log.Infof("Trying again, since Google may have finished an operation of the killed run only now: %v", err)
		return p.provision(ctx, cluster)
	}
	return result, err
}

func (p *Platform) provision(ctx context.Context, cluster platform.Cluster) (result platform.Provisioned, err error) {
	l, root, variables, err := p.prepare(ctx, cluster)
	if err != nil {
		return result, err
	}
	made, err := root.Apply(ctx, variables, func(made clusterOutputs) (*bootstrapVariables, error) { return p.prepareBootstrap(ctx, l, made) })
	if err != nil {
		return result, err
	}
	if !cluster.BootstrapGone {
		if result.Bootstrap, err = l.balanceBootstrap(ctx, made); err != nil {
			return result, err
		}
	}
	if err := p.adjustGroups(ctx, l, variables); err != nil {
		return result, err
	}
	result.Endpoint, result.Unpublished = made.APIAddress, l.publicZone == nil
	result.Outputs, err = json.Marshal(made)
	return result, err
}

// Plan implements platform.Planner.
func (p *Platform) Plan(ctx context.Context, cluster platform.Cluster) ([]string, error) {
	l, root, variables, err := p.prepare(ctx, cluster)
	if err != nil {
		return nil, err
	}
	// Only an apply of the cluster module tells the real links.
	unknown := clusterOutputs{Network: "network", Subnets: map[string]google.Link{"master": "subnet"}}
	changes, err := root.Plan(ctx, variables, &tofu.BootstrapPlan[bootstrapVariables]{Variables: l.bootstrapVariables(unknown)})
	if _, made := l.found.Find(owned.Bucket, owned.BootstrapName(l.infraID())); !made && !cluster.BootstrapGone {
		changes = append(changes, "create bucket "+owned.BootstrapName(l.infraID()))
	}
	return changes, err
}

// prepare sets up the modules for what exists. It changes nothing.
func (p *Platform) prepare(ctx context.Context, cluster platform.Cluster) (l *layout, root rootModules, variables clusterVariables, err error) {
	root = rootModules{Log: p.log, Cluster: cluster, Files: modules.FS, Provider: p.Name(), Env: google.ProviderEnv(), Protected: isProtected}
	if l, err = p.layOut(ctx, cluster); err != nil {
		return l, root, variables, err
	}
	// Not every change has been through Check.
	if problems := (preflight.Checks{Client: l.client}).PublicRecords(ctx, l.demand(nil)); problems != nil {
		return l, root, variables, errors.New(strings.Join(problems, "\n"))
	}
	groups, err := ownGroups(ctx, l.client, cluster)
	if err != nil {
		return l, root, variables, err
	}
	if variables, err = l.clusterVariables(groups); err != nil {
		return l, root, variables, err
	}
	root.Forget, err = l.toForget(variables)
	return l, root, variables, err
}

// The resources that the installer deletes itself, when they have no more use.
const (
	masterResource   = "google_compute_instance.master"
	groupResource    = "google_compute_region_instance_group_manager.worker"
	templateResource = "google_compute_instance_template.worker"
)

// toForget also has the masters that exist in another zone than the state says. They are imported from there.
func (l *layout) toForget(v clusterVariables) (addresses []string, err error) {
	recorded, err := tofu.ClusterState(l.cluster.Dir).IDs()
	for name, m := range l.masters {
		if address := tofu.Address(masterResource, name); strings.Contains(recorded[address], "/zones/"+m.Zone+"/") {
			delete(recorded, address)
		}
	}
	for name, g := range v.Groups {
		delete(recorded, tofu.Address(groupResource, name))
		delete(recorded, tofu.Address(templateResource, g.Template))
	}
	for address := range recorded {
		if resource, _, _ := strings.Cut(address, "["); slices.Contains([]string{masterResource, groupResource, templateResource}, resource) {
			addresses = append(addresses, address)
		}
	}
	return addresses, err
}

// isProtected is true of all but what can be made again without harm.
func isProtected(address string) bool {
	kind, _, _ := strings.Cut(address, ".")
	return kind != "google_dns_record_set" && kind != "google_compute_firewall"
}
