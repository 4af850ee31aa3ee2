package gcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/gcp/internal/google"
	"github.com/installer/installer/pkg/platform/gcp/internal/owned"
)

// layout is a cluster's manifests, resolved against the project.
type layout struct {
	client  *google.Client
	cluster platform.Cluster
	// found is what the cluster owned when the run began.
	found owned.Inventory

	masters   map[string]machine
	sets      []set
	bootstrap machine
	network   network
	// publicZone is nil for a cluster that is not published.
	publicZone *publicZone
	images     map[string]image
}

// machine and what it holds are described in data/terraform/gcp/cluster/variables.tf.
type machine struct {
	// Zone is empty in a template.
	Zone    string                         `json:"zone"`
	Type    string                         `json:"type"`
	Disk    disk                           `json:"disk"`
	Tags    []string                       `json:"tags"`
	Account string                         `json:"account,omitempty"`
	Spot    bool                           `json:"spot"`
	GPUs    []installconfig.GCPAccelerator `json:"gpus"`
	// Migrates is false where Google has to stop the instance to maintain its host.
	Migrates bool `json:"migrates"`
}

type disk struct {
	Image      string `json:"image"`
	Size       int    `json:"size"`
	Type       string `json:"type"`
	Key        string `json:"key,omitempty"`
	KeyAccount string `json:"key_account,omitempty"`
}

// set is a MachineSet, which becomes a regional managed group.
type set struct {
	api.MachineSet
	zones   []string
	machine machine
}

type image struct {
	SelfLink google.Link `json:"selfLink"`
	Size     int         `json:"diskSizeGb,string"`
}

var (
	imageFamilies = map[string]string{
		"flatcar-stable":       "projects/kinvolk-public/global/images/family/flatcar-stable",
		"flatcar-beta":         "projects/kinvolk-public/global/images/family/flatcar-beta",
		"flatcar-alpha":        "projects/kinvolk-public/global/images/family/flatcar-alpha",
		"fedora-coreos-stable": "projects/fedora-coreos-cloud/global/images/family/fedora-coreos-stable",
	}
	gpuTypes = regexp.MustCompile(`^[ag][2-9]`)
	// A group adds five characters to the name of its set, for those of its instances.
	setName    = regexp.MustCompile(`^[a-z]([a-z0-9-]{0,56}[a-z0-9])?$`)
	masterName = regexp.MustCompile(`^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$`)
)

// layOut only reads from the project.
func (p *Platform) layOut(ctx context.Context, cluster platform.Cluster) (l *layout, err error) {
	l = &layout{cluster: cluster, masters: map[string]machine{}, images: map[string]image{}}
	if l.client, err = p.client(); err != nil {
		return nil, err
	}
	if l.found, err = owned.List(ctx, l.client, l.infraID(), *cluster.Metadata.GCP); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{l.placeMasters, l.placeSets, l.placeNetwork, l.findPublicZone, l.findRecords} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (l *layout) infraID() string              { return l.cluster.Metadata.InfraID }
func (l *layout) settings() *installconfig.GCP { return l.cluster.Config.Platform.GCP }

func (l *layout) placeMasters(ctx context.Context) error {
	for _, m := range l.cluster.Machines {
		switch {
		case m.Set != "":
			continue
		case m.Pool != api.MasterPool:
			return fmt.Errorf("the Machine %s is no master: on Google Cloud, put workers in a MachineSet", m.Name)
		case !masterName.MatchString(m.Name):
			return fmt.Errorf("the Machine %s needs a name of up to 63 letters, digits and hyphens that starts with a letter", m.Name)
		}
		master, zones, err := l.resolve(ctx, m.Spec)
		if err != nil {
			return fmt.Errorf("%s: %w", m.Name, err)
		}
		master.Zone = zones[0]
		// One that exists stays where it is until it is replaced.
		if instance, ok := l.found.Find(owned.Instance, m.Name); ok {
			master.Zone = instance.Zone.Name()
		}
		if l.masters[m.Name] = master; len(l.masters) == 1 {
			l.placeBootstrap(master)
		}
	}
	return nil
}

// placeBootstrap puts the bootstrap machine beside a master, with its image and its disk's key.
func (l *layout) placeBootstrap(master machine) {
	l.bootstrap = machine{Zone: master.Zone, Type: "e2-small", Disk: master.Disk, Tags: master.Tags}
	l.bootstrap.Disk.Type = "pd-standard"
	if instance, ok := l.found.Find(owned.Instance, owned.BootstrapName(l.infraID())); ok {
		l.bootstrap.Zone = instance.Zone.Name()
	}
}

func (l *layout) placeSets(ctx context.Context) error {
	for _, s := range l.cluster.Sets {
		if !setName.MatchString(s.Name) {
			return fmt.Errorf("the MachineSet %s needs a name of up to 58 letters, digits and hyphens that starts with a letter", s.Name)
		}
		worker, zones, err := l.resolve(ctx, s.Spec)
		if err != nil {
			return fmt.Errorf("%s: %w", s.Name, err)
		}
		l.sets = append(l.sets, set{s, zones, worker})
	}
	return nil
}

func (l *layout) resolve(ctx context.Context, value json.RawMessage) (machine, []string, error) {
	s, err := machines.DecodeSpec[spec](value)
	if err != nil {
		return machine{}, nil, err
	}
	given := s.Disks[0]
	boot, err := l.findImage(ctx, cmp.Or(l.cluster.OSImage, given.Image, imageFamilies[l.settings().OSImage]))
	if err == nil && given.Size < boot.Size {
		err = fmt.Errorf("a disk of %d GiB cannot hold the image %s; give it at least %d", given.Size, boot.SelfLink.Name(), boot.Size)
	}
	m := machine{
		Type: s.MachineType, Tags: append([]string{}, s.Tags...), Account: s.account(), Spot: s.ProvisioningModel == spotModel,
		GPUs: append([]installconfig.GCPAccelerator{}, s.GPUs...),
		Disk: disk{Image: boot.SelfLink.Path(), Size: given.Size, Type: given.Type, KeyAccount: given.EncryptionKey.KMSKeyServiceAccount},
	}
	m.Migrates = !m.Spot && len(m.GPUs) == 0 && !gpuTypes.MatchString(m.Type)
	if key := given.EncryptionKey.KMSKey; key.Name != "" {
		m.Disk.Key = fmt.Sprintf("projects/%s/locations/%s/keyRings/%s/cryptoKeys/%s", cmp.Or(key.ProjectID, l.settings().ProjectID), key.Location, key.KeyRing, key.Name)
	}
	return m, s.zones(), err
}

func (l *layout) findImage(ctx context.Context, path string) (found image, err error) {
	if known, ok := l.images[path]; ok {
		return known, nil
	}
	if !imagePath.MatchString(path) {
		return found, fmt.Errorf("the image %q must be given as projects/<project>/global/images/<name>", path)
	}
	if found, err = google.Get[image](ctx, l.client, google.Compute.URL(path)); err != nil {
		return found, fmt.Errorf("looking up the image %s: %w", path, err)
	}
	l.images[path] = found
	return found, nil
}

// groupName changes with the zones, which a group keeps for life.
func (s set) groupName() string { return hashedName(s.Name, strings.Join(s.zones, " ")) }

// hashedName has at most 63 characters, and differs for each name and content.
func hashedName(name, content string) string {
	return fmt.Sprintf("%.54s-%.4x", name, sha256.Sum256([]byte(name+" "+content)))
}
