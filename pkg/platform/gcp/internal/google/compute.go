package google

import (
	"context"
	"net/http"
	"net/netip"
	"path"
	"slices"
	"strings"
	"time"
)

// Link is the URL of a resource of Compute Engine, or the part of it that starts with "projects/".
type Link string

// Path is the part that starts with "projects/".
func (l Link) Path() string {
	_, rest, _ := strings.Cut(string(l), "projects/")
	return "projects/" + rest
}

// URL is at the endpoint in use, whichever host the link names.
func (l Link) URL() string { return Compute.URL(l.Path()) }

// Name is the last part.
func (l Link) Name() string { return path.Base(string(l)) }

// Project is the one that has the resource.
func (l Link) Project() string { return strings.Split(l.Path(), "/")[1] }

// Resource has what all resources of Compute Engine have, and the few other fields that the installer reads of any kind.
type Resource struct {
	Name        string            `json:"name"`
	Description string            `json:"description"`
	SelfLink    Link              `json:"selfLink"`
	Zone        Link              `json:"zone"`
	Created     time.Time         `json:"creationTimestamp"`
	Labels      map[string]string `json:"labels"`
	// Address and Subnetwork are a reserved address's.
	Address    string `json:"address"`
	Subnetwork Link   `json:"subnetwork"`
	// NATs are a router's.
	NATs []struct {
		Name string `json:"name"`
	} `json:"nats"`
	// Metadata is an instance's.
	Metadata struct {
		Items []metadataItem `json:"items"`
	} `json:"metadata"`
}

type metadataItem struct {
	Key string `json:"key"`
}

// IsManaged reports whether a managed group has made the instance.
func (r Resource) IsManaged() bool {
	return slices.Contains(r.Metadata.Items, metadataItem{"created-by"})
}

// Instance is a virtual machine.
type Instance struct {
	Resource
	Status string `json:"status"`
	Tags   struct {
		Items []string `json:"items"`
	} `json:"tags"`
	Scheduling struct {
		ProvisioningModel string `json:"provisioningModel"`
	} `json:"scheduling"`
	Interfaces []struct {
		Address netip.Addr `json:"networkIP"`
		Access  []struct {
			Address string `json:"natIP"`
		} `json:"accessConfigs"`
	} `json:"networkInterfaces"`
}

// Address is the internal one. It is zero while the instance has none.
func (i Instance) Address() netip.Addr {
	if len(i.Interfaces) == 0 {
		return netip.Addr{}
	}
	return i.Interfaces[0].Address
}

// OuterAddress is the external address or, without one, the internal.
func (i Instance) OuterAddress() string {
	if len(i.Interfaces) > 0 && len(i.Interfaces[0].Access) > 0 {
		return i.Interfaces[0].Access[0].Address
	}
	return i.Address().String()
}

// IsOff is true of an instance that can be started.
func (i Instance) IsOff() bool { return i.Status == "TERMINATED" || i.Status == "STOPPED" }

// Group is a managed instance group.
type Group struct {
	Resource
	BaseInstanceName string `json:"baseInstanceName"`
	InstanceGroup    Link   `json:"instanceGroup"`
}

// Member is a place in a managed group. Its instance need not exist yet.
type Member struct {
	Instance Link `json:"instance"`
	// Status is empty while there is no instance.
	Status      string `json:"instanceStatus"`
	Target      string `json:"targetStatus"`
	Action      string `json:"currentAction"`
	LastAttempt struct {
		Errors Failures `json:"errors"`
	} `json:"lastAttempt"`
	Version struct {
		Template Link `json:"instanceTemplate"`
	} `json:"version"`
}

// Members lists a managed group.
func (c *Client) Members(ctx context.Context, group Link) ([]Member, error) {
	return list[Member](ctx, c, http.MethodPost, group.URL()+"/listManagedInstances", "managedInstances")
}

// ActOnMembers calls a method of a managed group, such as "stopInstances". The instances change only after it has returned.
func (c *Client) ActOnMembers(ctx context.Context, group Link, method string, instances ...Link) error {
	op, err := Post[operation](ctx, c, group.URL()+"/"+method, struct {
		Instances []Link `json:"instances"`
		SkipGone  bool   `json:"skipInstancesOnValidationError,omitempty"`
	}{instances, method == "deleteInstances"})
	return c.await(ctx, op, err)
}

// Join adds an instance to an unmanaged group, unless it is there.
func (c *Client) Join(ctx context.Context, group, instance Link) error {
	type reference struct {
		Instance Link `json:"instance"`
	}
	op, err := Post[operation](ctx, c, group.URL()+"/addInstances", struct {
		Instances []reference `json:"instances"`
	}{[]reference{{instance}}})
	if err = c.await(ctx, op, err); !HasReason(err, "memberAlreadyExists", "MEMBER_ALREADY_EXISTS") {
		return err
	}
	return nil
}

// HasHealthy reports whether a member of a group passes the health check of a backend service.
func (c *Client) HasHealthy(ctx context.Context, service, group Link) (bool, error) {
	type status struct {
		State string `json:"healthState"`
	}
	health, err := Post[struct {
		Members []status `json:"healthStatus"`
	}](ctx, c, service.URL()+"/getHealth", struct {
		Group Link `json:"group"`
	}{group})
	return slices.Contains(health.Members, status{"HEALTHY"}), err
}

// Quota is a limit of a project or of one of its regions.
type Quota struct {
	Metric string  `json:"metric"`
	Limit  float64 `json:"limit"`
	Usage  float64 `json:"usage"`
}

// Region is a region, or a project, which has only quotas.
type Region struct {
	Name   string  `json:"name"`
	Zones  []Link  `json:"zones"`
	Quotas []Quota `json:"quotas"`
}

// Region reads a region as a project sees it.
func (c *Client) Region(ctx context.Context, project, name string) (Region, error) {
	return Get[Region](ctx, c, Compute.URL("projects/"+project+"/regions/"+name))
}

// ZoneNames are sorted.
func (r Region) ZoneNames() (names []string) {
	for _, zone := range r.Zones {
		names = append(names, zone.Name())
	}
	return slices.Sorted(slices.Values(names))
}

// MachineType is a size of instance.
type MachineType struct {
	CPUs         int    `json:"guestCpus"`
	Architecture string `json:"architecture"`
}

// MachineType fails with a 404 if the zone does not offer it.
func (c *Client) MachineType(ctx context.Context, project, zone, name string) (MachineType, error) {
	return Get[MachineType](ctx, c, Compute.URL("projects/"+project+"/zones/"+zone+"/machineTypes/"+name))
}
