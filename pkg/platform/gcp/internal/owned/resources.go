package owned

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/gcp/internal/google"
)

// Resources lists all that a destroy removes.
func Resources(ctx context.Context, c *google.Client, infraID string, place api.GCPMetadata) ([]platform.Resource, error) {
	found, err := List(ctx, c, infraID, place)
	if err != nil {
		return nil, err
	}
	records, err := found.PublicRecords(ctx, c, place)
	var resources []platform.Resource
	for _, item := range append(found, records...) {
		r := platform.Resource{Kind: item.Kind.Name, Name: item.Name, Order: item.Kind.order, Delete: item.Delete}
		r.Bootstrap = item.Name == BootstrapName(infraID)
		if item.IsManaged() {
			// It goes with its group, which would make it again until then.
			r.Order = ManagedGroup.order + 1
		}
		resources = append(resources, r)
	}
	return resources, err
}

// Delete succeeds if the item is gone already.
func (i Item) Delete(ctx context.Context) error {
	err := i.remove(ctx)
	if google.HasCode(err, http.StatusForbidden) && !google.HasReason(err, "rateLimitExceeded") {
		return fmt.Errorf("%w: %w", platform.ErrRefused, err)
	}
	return err
}

// PublicNames are those of a cluster's records in the public zone.
func PublicNames(domain string) []string {
	return []string{"api." + domain + ".", "*.apps." + domain + "."}
}

// PointsHere is true of a record that has only addresses of the cluster. A record can have no mark, and another cluster may have the same name.
func (all Inventory) PointsHere(r google.Record) bool {
	addresses := all.Of(Address)
	return r.Type == "A" && len(r.Data) > 0 && !slices.ContainsFunc(r.Data, func(data string) bool {
		return !slices.ContainsFunc(addresses, func(a Item) bool { return a.Address == data && a.Subnetwork == "" })
	})
}

// PrivateRecords lists those of the cluster's own zone, which go with it.
func (all Inventory) PrivateRecords(ctx context.Context, c *google.Client) (found Inventory, err error) {
	for _, item := range all.Of(Zone) {
		records, err := c.Records(ctx, item.zone, "")
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			if r.Type == "A" {
				found = append(found, recordItem(c, Kind{Name: "private record"}, item.zone, r))
			}
		}
	}
	return found, nil
}

func recordItem(c *google.Client, kind Kind, zone google.Zone, r google.Record) Item {
	return Item{
		Kind: kind, Resource: google.Resource{Name: r.Name}, ID: zone.Path() + "/rrsets/" + r.Name + "/" + r.Type,
		remove: func(ctx context.Context) error { return c.DeleteRecord(ctx, zone, r) },
	}
}

// PublicRecords lists those that point to the cluster.
func (all Inventory) PublicRecords(ctx context.Context, c *google.Client, place api.GCPMetadata) (found Inventory, err error) {
	domain := place.ClusterDomain
	if own := all.Of(Zone); domain == "" && len(own) > 0 {
		domain = strings.TrimSuffix(own[0].zone.DNSName, ".")
	}
	if domain == "" || len(all.Of(Address)) == 0 {
		return nil, nil
	}
	zones, err := c.Zones(ctx, place.ProjectID, all.hostProject(place))
	for _, zone := range slices.DeleteFunc(zones, func(z google.Zone) bool { return !z.IsPublic() || !z.Encloses(domain) }) {
		for _, name := range PublicNames(domain) {
			records, err := c.Records(ctx, zone, name)
			if err != nil {
				return nil, err
			}
			for _, r := range records {
				if all.PointsHere(r) {
					found = append(found, recordItem(c, Record, zone, r))
				}
			}
		}
	}
	return found, err
}
