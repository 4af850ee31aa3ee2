package owned

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
	"github.com/gophercloud/gophercloud/v2/pagination"

	"github.com/installer/installer/pkg/platform/openstack/internal/cloud"
)

func (from collection) pager(c *cloud.Cloud) pagination.Pager {
	if from.kind == Image {
		return images.List(from.client, images.ListOpts{Owner: c.ProjectID})
	}
	return pagination.NewPager(from.client, from.client.ServiceURL(from.path)+from.query, func(result pagination.PageResult) pagination.Page {
		return page{pagination.LinkedPageBase{PageResult: result}, from.key}
	})
}

// record has what the APIs say of a resource, each using some of the fields.
type record struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Address     string   `json:"floating_ip_address"`
	Description string   `json:"description"`
	Status      string   `json:"status"`
	Tags        []string `json:"tags"`
	Created     string   `json:"created"`
	CreatedAt   string   `json:"created_at"`
	LaunchedAt  string   `json:"OS-SRV-USG:launched_at"`
	Task        string   `json:"OS-EXT-STS:task_state"`
	Device      string   `json:"device_id"`
	FixedIPs    []struct {
		Address netip.Addr `json:"ip_address"`
	} `json:"fixed_ips"`
	// SecurityGroups are IDs on a port, and objects on a server.
	SecurityGroups json.RawMessage `json:"security_groups"`
}

func (from collection) extract(p pagination.Page) ([]Item, error) {
	var records []record
	if found, err := field(p, from.key, &records); err != nil || !found {
		return nil, cmp.Or(err, fmt.Errorf("the answer has no %q", from.key))
	}
	var items []Item
	for _, r := range records {
		label := r.Description
		if from.kind == ServerGroup {
			label = r.Name
		}
		if mark := slices.Concat(r.Tags, parseLabel(label)); len(mark) > 0 {
			item := Item{
				Kind: from.kind, ID: r.ID, Name: cmp.Or(r.Name, r.Address, r.ID), Status: r.Status,
				Mark: mark, Created: parseTime(cmp.Or(r.Created, r.CreatedAt)), from: from,
				Failed: from.kind == Server && r.Status == "ERROR" && r.LaunchedAt == "", Busy: r.Task != "", Device: r.Device,
			}
			if len(r.FixedIPs) > 0 {
				item.Address = r.FixedIPs[0].Address
			}
			if from.kind == Port && r.SecurityGroups != nil {
				if err := json.Unmarshal(r.SecurityGroups, &item.SecurityGroups); err != nil {
					return nil, err
				}
			}
			items = append(items, item)
		}
	}
	return items, nil
}

// parseTime reads to the second: all the APIs use UTC, but not all say so.
func parseTime(text string) time.Time {
	const layout = "2006-01-02T15:04:05"
	t, _ := time.Parse(layout, text[:min(len(text), len(layout))]) // zero stands for unknown
	return t
}

// page is a page of Nova, Neutron or Cinder. Gophercloud's own do not all lead to the next.
type page struct {
	pagination.LinkedPageBase
	key string
}

// IsEmpty leaves it to the links to end a listing.
func (page) IsEmpty() (bool, error) { return false, nil }

func (p page) NextPageURL() (string, error) {
	var links []gophercloud.Link
	if _, err := field(p, p.key+"_links", &links); err != nil {
		return "", err
	}
	return gophercloud.ExtractNextURL(links)
}

func field[T any](p pagination.Page, key string, value *T) (found bool, err error) {
	var fields map[string]json.RawMessage
	if err := (gophercloud.Result{Body: p.GetBody()}).ExtractInto(&fields); err != nil || fields[key] == nil {
		return false, err
	}
	return true, json.Unmarshal(fields[key], value)
}
