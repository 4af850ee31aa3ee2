package digitalocean

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/digitalocean/godo"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/digitalocean/internal/account"
)

var _ platform.Planner = (*Platform)(nil)

// outputs are described in docs/digitalocean.md.
type outputs struct {
	VPC             string            `json:"vpc_id"`
	Balancer        string            `json:"balancer_id"`
	BalancerAddress string            `json:"balancer_address"`
	Tags            map[string]string `json:"tags"`
}

// Provision implements platform.Provisioner.
func (p *Platform) Provision(ctx context.Context, cluster platform.Cluster) (result platform.Provisioned, err error) {
	l, err := p.layOut(ctx, cluster)
	if err != nil {
		return result, err
	}
	// The firewalls come before any droplet, since each has a public address.
	for _, step := range []func(context.Context) error{l.makeTags, l.claimNames, l.readyImages, l.makeVPC, l.makeBalancer, l.makeFirewalls, l.makeDroplets, l.publish} {
		if err := step(ctx); err != nil {
			return result, err
		}
	}
	if bootstrap, ok := l.existing(cluster.Metadata.InfraID + "-" + api.BootstrapPool); ok && !cluster.BootstrapGone {
		if result.Bootstrap, err = bootstrap.PublicIPv4(); err != nil {
			return result, err
		}
		if err := l.deliver(ctx, result.Bootstrap); err != nil {
			return result, fmt.Errorf("sending the bootstrap machine its files over SSH, at %s: %w", result.Bootstrap, err)
		}
	}
	balancer := l.found.Balancers[0]
	made := outputs{VPC: l.vpcID(), Balancer: balancer.ID, BalancerAddress: balancer.IP, Tags: map[string]string{}}
	for _, role := range []string{account.Node, account.Master, account.Worker} {
		made.Tags[role] = l.marks.Tag(role)
	}
	result.Endpoint = balancer.IP
	result.Outputs, err = json.Marshal(made)
	return result, err
}

// Plan implements platform.Planner.
func (p *Platform) Plan(ctx context.Context, cluster platform.Cluster) (changes []string, err error) {
	l, err := p.layOut(ctx, cluster)
	if err != nil {
		return nil, err
	}
	createIf := func(missing bool, kind, name string) {
		if missing {
			changes = append(changes, "create "+kind+" "+name)
		}
	}
	for _, tag := range l.missingTags() {
		createIf(true, "tag", tag)
	}
	createIf(l.vpcID() == "", "VPC", l.marks.Name())
	createIf(len(l.found.Balancers) == 0, "balancer", l.marks.Name())
	for _, f := range l.firewalls("") {
		createIf(!slices.ContainsFunc(l.found.Firewalls, func(made godo.Firewall) bool { return made.Name == f.Name }), "firewall", f.Name)
	}
	createIf(len(l.found.Keys) == 0, "SSH key", l.marks.Name())
	images, err := l.findImages(ctx)
	if err != nil {
		return nil, err
	}
	_, imported := images[""]
	createIf(!imported && slices.ContainsFunc(l.missing(), func(d droplet) bool { return d.Image == "" }), "image", l.importName())
	for _, d := range l.missing() {
		createIf(true, "droplet", d.name)
	}
	for _, name := range []string{account.ClaimName, account.AddressName, account.InternalName, account.APIName, account.AppsName} {
		createIf(len(l.found.Names.Named(name)) == 0, "record", name+"."+l.found.Names.Domain)
	}
	return changes, l.logPrice(ctx)
}

func (l *layout) logPrice(ctx context.Context) error {
	sizes, err := account.All(ctx, l.api.Sizes.List)
	if err != nil {
		return err
	}
	var monthly float64
	for _, d := range l.droplets {
		if size, _ := account.Find(sizes, func(s godo.Size) bool { return s.Slug == d.Size }); d.role() != account.Bootstrap {
			monthly += size.PriceMonthly
		}
	}
	l.log.Infof("The %d droplets cost $%.2f a month. The balancer and the image's storage are extra: the API has no prices for them", len(l.Machines), monthly)
	return nil
}
