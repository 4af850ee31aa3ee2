package owned

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/gcp/internal/google"
	"github.com/installer/installer/pkg/platform/internal/clusterlist"
)

// Kind is a kind of resource.
type Kind struct {
	// Name is also its key in the Terraform modules' variable "existing".
	Name string
	// collection is set for those of Compute Engine.
	collection string
	global     bool
	order      int
}

// The kinds, in the order of their deletion. Public records are found through the private zone and the
// addresses, and the host project through the internal address, so those go later than they could.
var (
	Record         = Kind{Name: "public record"}
	Bucket         = Kind{Name: "bucket"}
	Instance       = Kind{Name: "instance", collection: "instances"}
	ForwardingRule = Kind{Name: "forwarding rule", collection: "forwardingRules"}
	BackendService = Kind{Name: "backend service", collection: "backendServices", order: 1}
	ManagedGroup   = Kind{Name: "managed group", collection: "instanceGroupManagers", order: 2}
	InstanceGroup  = Kind{Name: "instance group", collection: "instanceGroups", order: 2}
	HealthCheck    = Kind{Name: "health check", collection: "healthChecks", order: 2}
	Template       = Kind{Name: "instance template", collection: "instanceTemplates", order: 3}
	Firewall       = Kind{Name: "firewall rule", collection: "firewalls", global: true, order: 3}
	Router         = Kind{Name: "router", collection: "routers", order: 3}
	Zone           = Kind{Name: "private zone", order: 3}
	Account        = Kind{Name: "service account", order: 4}
	Disk           = Kind{Name: "disk", collection: "disks", order: 4}
	Address        = Kind{Name: "address", collection: "addresses", order: 4}
	Subnet         = Kind{Name: "subnet", collection: "subnetworks", order: 5}
	Network        = Kind{Name: "network", collection: "networks", global: true, order: 6}
)

var computeKinds = []Kind{
	Instance, ForwardingRule, BackendService, ManagedGroup, InstanceGroup, HealthCheck, Template, Firewall, Router, Disk, Address, Subnet, Network,
}

// Item is a resource with a mark.
type Item struct {
	Kind Kind
	// Resource has only a name, marks and a time for the kinds that are not Compute Engine's.
	google.Resource
	// ID is the one by which Terraform imports it.
	ID     string
	zone   google.Zone
	remove func(context.Context) error
}

func (i Item) owners() []string { return Owners(i.Description, i.Labels) }

// Inventory is what one cluster owns.
type Inventory []Item

// Of returns the items of a kind.
func (all Inventory) Of(kind Kind) Inventory {
	return slices.DeleteFunc(slices.Clone(all), func(i Item) bool { return i.Kind != kind })
}

// Find looks for an item by its name.
func (all Inventory) Find(kind Kind, name string) (Item, bool) {
	if n := slices.IndexFunc(all, func(i Item) bool { return i.Kind == kind && i.Name == name }); n >= 0 {
		return all[n], true
	}
	return Item{}, false
}

// List returns what a cluster owns, but for its public records. It looks in every region.
func List(ctx context.Context, c *google.Client, infraID string, place api.GCPMetadata) (Inventory, error) {
	foreign := func(i Item) bool { return !slices.Contains(i.owners(), infraID) }
	found, err := listProject(ctx, c, place.ProjectID, infraID)
	if err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(found, foreign)
	if host := found.hostProject(place); host != place.ProjectID {
		more, err := listAll(func() (Inventory, error) { return listCompute(ctx, c, host, Firewall, "") }, func() (Inventory, error) { return listZones(ctx, c, host) })
		// A label is not enough there: nothing of the host project's own may go.
		return append(found, slices.DeleteFunc(more, func(i Item) bool { return i.Description != Description(infraID) })...), err
	}
	return found, nil
}

// hostProject is the one that has the network.
func (all Inventory) hostProject(place api.GCPMetadata) string {
	for _, address := range all.Of(Address) {
		if address.Subnetwork != "" && place.NetworkProjectID == "" && address.Description != "" {
			return address.Subnetwork.Project()
		}
	}
	return cmp.Or(place.NetworkProjectID, place.ProjectID)
}

// Clusters lists those that own something in a project.
func Clusters(ctx context.Context, c *google.Client, project string) ([]platform.Found, error) {
	found, err := listProject(ctx, c, project, "")
	clusters := clusterlist.Oldest{}
	for _, item := range found {
		for _, infraID := range item.owners() {
			clusters.Add(infraID, item.Created)
		}
	}
	return clusters.Found(), err
}

// listProject returns more than is marked. An infra ID spares it most of a large project's instances and disks.
func listProject(ctx context.Context, c *google.Client, project, infraID string) (Inventory, error) {
	listings := []func() (Inventory, error){
		func() (Inventory, error) { return listZones(ctx, c, project) },
		func() (Inventory, error) { return listBuckets(ctx, c, project) },
		func() (Inventory, error) { return listAccounts(ctx, c, project) },
	}
	for _, kind := range computeKinds {
		filter := ""
		if infraID != "" && (kind == Instance || kind == Disk) {
			filter = Filter(infraID)
		}
		listings = append(listings, func() (Inventory, error) { return listCompute(ctx, c, project, kind, filter) })
	}
	return listAll(listings...)
}

func listAll(listings ...func() (Inventory, error)) (Inventory, error) {
	found := make([]Inventory, len(listings))
	var group errgroup.Group
	for n, list := range listings {
		group.Go(func() (err error) {
			found[n], err = list()
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("listing the resources on Google Cloud: %w", err)
	}
	return slices.Concat(found...), nil
}

func listCompute(ctx context.Context, c *google.Client, project string, kind Kind, filter string) (found Inventory, err error) {
	var resources []google.Resource
	if kind.global {
		resources, err = google.List[google.Resource](ctx, c, google.Compute.URL("projects/"+project+"/global/"+kind.collection), "items")
	} else {
		resources, err = google.ListEverywhere[google.Resource](ctx, c, project, kind.collection, filter)
	}
	for _, r := range resources {
		found = append(found, Item{Kind: kind, Resource: r, ID: r.SelfLink.Path(), remove: func(ctx context.Context) error { return c.Remove(ctx, r.SelfLink) }})
	}
	return found, err
}

func listZones(ctx context.Context, c *google.Client, project string) (found Inventory, err error) {
	zones, err := c.Zones(ctx, project)
	for _, z := range slices.DeleteFunc(zones, google.Zone.IsPublic) {
		found = append(found, Item{
			Kind: Zone, Resource: google.Resource{Name: z.Name, Description: z.Description, Labels: z.Labels, Created: z.Created},
			ID: z.Path(), zone: z, remove: func(ctx context.Context) error { return c.DeleteZone(ctx, z) },
		})
	}
	return found, err
}

func listBuckets(ctx context.Context, c *google.Client, project string) (found Inventory, err error) {
	buckets, err := c.Buckets(ctx, project, "")
	for _, b := range buckets {
		found = append(found, Item{
			Kind: Bucket, Resource: google.Resource{Name: b.Name, Labels: b.Labels, Created: b.Created},
			remove: func(ctx context.Context) error { return c.DeleteBucket(ctx, b.Name) },
		})
	}
	return found, err
}

func listAccounts(ctx context.Context, c *google.Client, project string) (found Inventory, err error) {
	accounts, err := google.List[struct {
		Path        string `json:"name"`
		Email       string `json:"email"`
		Description string `json:"description"`
	}](ctx, c, google.IAM.URL("projects/"+project+"/serviceAccounts?pageSize=100"), "accounts")
	for _, a := range accounts {
		name, _, _ := strings.Cut(a.Email, "@")
		found = append(found, Item{
			Kind: Account, Resource: google.Resource{Name: name, Description: a.Description},
			ID: a.Path, remove: func(ctx context.Context) error { return c.Delete(ctx, google.IAM.URL(a.Path)) },
		})
	}
	return found, err
}
