package google

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Zone is a managed zone of Cloud DNS.
type Zone struct {
	Project     string            `json:"-"`
	Name        string            `json:"name"`
	DNSName     string            `json:"dnsName"`
	Description string            `json:"description"`
	Visibility  string            `json:"visibility"`
	Labels      map[string]string `json:"labels"`
	Created     time.Time         `json:"creationTime"`
	Private     struct {
		Networks []struct {
			URL Link `json:"networkUrl"`
		} `json:"networks"`
	} `json:"privateVisibilityConfig"`
}

// Path is the zone's ID.
func (z Zone) Path() string { return "projects/" + z.Project + "/managedZones/" + z.Name }

// IsPublic is false of a private zone.
func (z Zone) IsPublic() bool { return z.Visibility != "private" }

// Encloses reports whether a domain, written without its last dot, lies in the zone.
func (z Zone) Encloses(domain string) bool { return strings.HasSuffix("."+domain+".", "."+z.DNSName) }

// Zones lists the zones of projects. An empty or repeated project is passed over.
func (c *Client) Zones(ctx context.Context, projects ...string) (all []Zone, err error) {
	for n, project := range projects {
		if project == "" || slices.Contains(projects[:n], project) {
			continue
		}
		zones, err := List[Zone](ctx, c, DNS.URL("projects/"+project+"/managedZones"), "managedZones")
		if err != nil {
			return nil, err
		}
		for _, zone := range zones {
			zone.Project = project
			all = append(all, zone)
		}
	}
	return all, nil
}

// Record is a record set.
type Record struct {
	Name string   `json:"name"`
	Type string   `json:"type"`
	Data []string `json:"rrdatas"`
}

// Records lists the record sets with a name, which ends in a dot. An empty name means all.
func (c *Client) Records(ctx context.Context, zone Zone, name string) ([]Record, error) {
	address := DNS.URL(zone.Path() + "/rrsets")
	if name != "" {
		address += "?name=" + url.QueryEscape(name)
	}
	return List[Record](ctx, c, address, "rrsets")
}

// DeleteRecord succeeds if it is gone already.
func (c *Client) DeleteRecord(ctx context.Context, zone Zone, r Record) error {
	return c.Delete(ctx, DNS.URL(zone.Path()+"/rrsets/"+url.PathEscape(r.Name)+"/"+r.Type))
}

// DeleteZone deletes a zone with its records.
func (c *Client) DeleteZone(ctx context.Context, zone Zone) error {
	records, err := c.Records(ctx, zone, "")
	if err != nil && !IsNotFound(err) {
		return err
	}
	for _, r := range records {
		if r.Name == zone.DNSName && (r.Type == "NS" || r.Type == "SOA") {
			continue
		}
		if err := c.DeleteRecord(ctx, zone, r); err != nil {
			return err
		}
	}
	return c.Delete(ctx, DNS.URL(zone.Path()))
}
