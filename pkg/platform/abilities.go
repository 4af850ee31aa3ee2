package platform

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
)

// Specifier is a platform whose machine manifests have a providerSpec.value.
type Specifier interface {
	// Specs returns at least one value for a pool. Its machines are dealt out
	// among them in turn, and a compute pool gets a MachineSet for each.
	Specs(config *installconfig.Config, site api.Site, pool installconfig.Pool) ([]json.RawMessage, error)
	// CheckSpec checks a value as the user left it, offline. See machines.DecodeSpec.
	CheckSpec(config *installconfig.Config, pool string, value json.RawMessage) error
}

// Planner is a platform that can list what Provision would make, and make nothing.
type Planner interface {
	Plan(ctx context.Context, cluster Cluster) ([]string, error)
}

// Grouper is a platform whose workers have no names: each MachineSet is a group that makes them.
type Grouper interface {
	// Members lists the live machines of all the cluster's groups, oldest first, also of sets that are not in cluster.Sets.
	Members(ctx context.Context, cluster Cluster) ([]Member, error)
}

// LaunchReporter is a Grouper whose groups may fail to make a machine after Provision has returned.
type LaunchReporter interface {
	// LaunchFailures says, in a sentence each, why groups are short of machines.
	LaunchFailures(ctx context.Context, cluster Cluster) ([]string, error)
}

// Member is a machine in a group.
type Member struct {
	// Set is the name of the MachineSet.
	Set     string
	Address netip.Addr
	// Dismiss ends the machine and lowers its group's size by one. It succeeds when the machine is already gone.
	Dismiss func(ctx context.Context) error
}

// Finder is a platform that finds clusters without their install directories.
// Its errors name the flag of a Location field that it lacks or has no use for.
type Finder interface {
	// Clusters lists the infra IDs that own something.
	Clusters(ctx context.Context, at Location) ([]Found, error)
	// Locate sets the platform's key in a metadata that has only an infra ID.
	Locate(at Location, metadata *api.Metadata) error
}

// Location is the flags --region, --cloud, --uri and --project.
type Location struct {
	Region, Cloud, URI, Project string
}

// Only fails if a flag is set that a platform does not take.
func (l Location) Only(platform string, takes ...string) error {
	for _, flag := range [][2]string{{"--region", l.Region}, {"--cloud", l.Cloud}, {"--uri", l.URI}, {"--project", l.Project}} {
		switch {
		case flag[1] == "" || slices.Contains(takes, flag[0]):
		case takes == nil:
			return fmt.Errorf("platform %s has no use for %s; leave it out", platform, flag[0])
		default:
			return fmt.Errorf("platform %s has no use for %s; it takes %s", platform, flag[0], strings.Join(takes, " and "))
		}
	}
	return nil
}

// Found is a cluster that owns something.
type Found struct {
	InfraID string `json:"infraID"`
	// Created is the time of its oldest resource that has one.
	Created time.Time `json:"created,omitzero"`
	// State and Dir, the install directory that last provisioned it, are empty where the platform does not know them.
	State string `json:"state,omitempty"`
	Dir   string `json:"dir,omitempty"`
}

// Interviewer is a platform that has questions for the wizard.
type Interviewer interface {
	Interview(ctx context.Context, ask Prompter) (Answers, error)
}

// Answers are a platform's part of a first install-config.
type Answers struct {
	Platform installconfig.Platform
	// BaseDomain is empty if the wizard is to ask for it.
	BaseDomain string
}

// Prompter asks the user at a terminal. After Ctrl-C its errors wrap context.Canceled.
type Prompter interface {
	// Select returns one of the options, of which there must be at least one.
	Select(ctx context.Context, q Question, options []string) (string, error)
	Input(ctx context.Context, q Question) (string, error)
	// Password does not show what is typed.
	Password(ctx context.Context, q Question) (string, error)
}

// Question is one prompt.
type Question struct {
	Message, Help string
	// Default is ignored by Select if it is not among the options.
	Default string
}

// ImageLoader is a platform that can put a container image on every node.
type ImageLoader interface {
	LoadImage(ctx context.Context, metadata api.Metadata, archive string) error
}

// CacheUser is a platform whose machines run from the cache.
type CacheUser interface {
	// CacheInUse lists paths, or links to them, that must stay while those machines exist.
	CacheInUse() ([]string, error)
}
