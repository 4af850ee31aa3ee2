package installconfig

import (
	"cmp"
	"reflect"
	"regexp"
	"strings"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

// GCP holds the settings of a cluster on Google Cloud.
type GCP struct {
	// The project that gets the machines.
	ProjectID string `json:"projectID" schema:"required"`

	// The region, such as us-central1.
	Region string `json:"region" schema:"required"`

	// The name of an existing VPC network to install into. Without one a network
	// is created.
	Network string `json:"network,omitempty"`

	// The masters' subnet in that network.
	ControlPlaneSubnet string `json:"controlPlaneSubnet,omitempty"`

	// The workers' subnet in that network. It may be the masters' too.
	ComputeSubnet string `json:"computeSubnet,omitempty"`

	// The host project of a shared VPC. It has the network, and gets the firewall
	// rules and the private zone.
	NetworkProjectID string `json:"networkProjectID,omitempty"`

	// Up to 32 labels for every resource that takes labels. Keys that start with
	// `kubernetes-io` or `openshift-io` are reserved.
	UserLabels []GCPLabel `json:"userLabels,omitempty"`

	// Machine settings for the pools that do not give their own.
	DefaultMachinePlatform *GCPPool `json:"defaultMachinePlatform,omitempty"`

	// The machines' operating system. The default is flatcar-stable.
	OSImage string `json:"osImage" enum:"flatcar-stable,flatcar-beta,flatcar-alpha,fedora-coreos-stable"`
}

// GCPLabel is a label on Google Cloud's resources.
type GCPLabel struct {
	// Up to 63 lower-case letters, digits, `_` and `-`, starting with a letter.
	Key string `json:"key" schema:"required"`

	// Up to 63 lower-case letters, digits, `_` and `-`.
	Value string `json:"value,omitempty"`
}

// GCPPool holds the settings of Compute Engine instances.
type GCPPool struct {
	// The machine type. The default is one that the zones offer.
	Type string `json:"type,omitempty"`

	// The zones. The default is three of the region's.
	Zones []string `json:"zones,omitempty"`

	// The boot disk.
	OSDisk GCPDisk `json:"osDisk,omitzero"`

	// An image to boot in place of platform.gcp.osImage.
	OSImage GCPImage `json:"osImage,omitzero"`

	// Further network tags, for firewall rules of your own.
	Tags []string `json:"tags,omitempty"`

	// The email address of an existing service account to run as. The default is
	// an account of the cluster's own, which has no roles.
	ServiceAccount string `json:"serviceAccount,omitempty"`

	// Asks for Spot VMs. For compute pools only.
	Spot bool `json:"spot,omitempty"`

	// GPUs to attach. A machine type that comes with GPUs needs none here.
	Accelerators []GCPAccelerator `json:"accelerators,omitempty"`
}

// GCPDisk is a boot disk.
type GCPDisk struct {
	// The size in GiB. The default is 64.
	DiskSizeGB int `json:"diskSizeGB,omitempty"`

	// The disk type. The default is pd-ssd, or hyperdisk-balanced for the machine
	// types that take nothing else.
	DiskType string `json:"diskType,omitempty" enum:"pd-balanced,pd-ssd,pd-standard,hyperdisk-balanced"`

	// A key of your own to encrypt the disk with.
	EncryptionKey GCPEncryptionKey `json:"encryptionKey,omitzero"`
}

// GCPEncryptionKey is a key of Cloud KMS, and the account that uses it.
type GCPEncryptionKey struct {
	// The key.
	KMSKey GCPKey `json:"kmsKey" schema:"required"`

	// The service account that encrypts. The default is Compute Engine's own.
	KMSKeyServiceAccount string `json:"kmsKeyServiceAccount,omitempty"`
}

// GCPKey names a key of Cloud KMS.
type GCPKey struct {
	// The key's name.
	Name string `json:"name" schema:"required"`

	// The name of its key ring.
	KeyRing string `json:"keyRing" schema:"required"`

	// The key ring's location, such as global.
	Location string `json:"location" schema:"required"`

	// The key ring's project. The default is the cluster's.
	ProjectID string `json:"projectID,omitempty"`
}

// GCPImage names an image of Compute Engine.
type GCPImage struct {
	// The project that has the image.
	Project string `json:"project" schema:"required"`

	// The image's name.
	Name string `json:"name" schema:"required"`
}

// GCPAccelerator is a number of GPUs of one type.
type GCPAccelerator struct {
	// The type, such as nvidia-tesla-t4.
	Type string `json:"type" schema:"required"`

	// How many each machine gets.
	Count int `json:"count" schema:"required"`
}

const (
	maxGCPLabels = 32
	// An instance takes 64, and the bootstrap machine has three of ours.
	maxGCPTags = 61
	// A VPC of ours has two subnets, each of at least a /29.
	smallestGCPNetwork = 28
)

var (
	// An old project's ID starts with its organization's domain.
	gcpProject = lazyRegexp(`^([a-z0-9.-]+:)?[a-z][a-z0-9-]{4,28}[a-z0-9]$`)
	gcpRegion  = regexp.MustCompile(`^[a-z]+(-[a-z]+)+[0-9]+$`)
	gcpName    = lazyRegexp(`^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$`)
	gcpKeyName = lazyRegexp(`^[A-Za-z0-9_-]{1,63}$`)
	gcpAccount = regexp.MustCompile(`^[a-z0-9-]+@[a-z0-9.-]+\.gserviceaccount\.com$`)
	// The fourth generation of machine types takes no Persistent Disk. GPUs go with N1, or come with the type.
	hyperdiskTypes = regexp.MustCompile(`^[a-z]4[a-z]?-`)
	gpuTypes       = regexp.MustCompile(`^(n1|custom|[ag][0-9][a-z]?)-`)
	// No bucket may have such a name.
	gcpReservedName = regexp.MustCompile(`^goog|g[o0]{2}gle`)
)

func (*GCP) traits() platformTraits {
	return platformTraits{
		replicas: 3, machineNetwork: defaultMachineNetwork, severalNetworks: true, publishInternal: true,
		// Google keeps four addresses of each subnet, and the balancers and the bootstrap machine need three.
		reservedAddresses: 11,
		extraKeys: extraKeysByType{
			reflect.TypeFor[GCP](): {
				{Name: "dns", Refusal: "a cluster gets a private zone of its own"},
				{Name: "endpoint", Refusal: "set GOOGLE_COMPUTE_CUSTOM_ENDPOINT and its like, as for Terraform"},
				{Name: "firewallRulesManagement", Harmless: []string{"Managed"}, Refusal: "the installer makes the firewall rules"},
				{Name: "licenses", Refusal: "make an image with the licences, and name it in a pool's osImage"},
				{Name: "serviceEndpoints", Refusal: "set GOOGLE_COMPUTE_CUSTOM_ENDPOINT and its like, as for Terraform"},
				{Name: "userProvisionedDNS", Harmless: []string{"Disabled"}, Refusal: "the cluster's names are in Cloud DNS"},
				{Name: "userTags", Refusal: "resources get no Resource Manager tags; use userLabels"},
			},
			reflect.TypeFor[GCPPool](): {
				{Name: "confidentialCompute", Harmless: []string{"Disabled"}, Refusal: "instances are not Confidential VMs"},
				{Name: "onHostMaintenance", Notice: "an instance migrates, unless it has a GPU or is a Spot VM"},
				{Name: "secureBoot", Harmless: []string{"Disabled"}, Refusal: "instances boot without Secure Boot"},
			},
		},
	}
}

func (g GCP) fixed() Platform {
	g.DefaultMachinePlatform = nil
	return Platform{GCP: &g}
}

func (g *GCP) redacted() Platform { return Platform{GCP: g} }

func (g *GCP) complete(r *report, c *Config, _ Defaults) {
	const path = "platform.gcp"
	g.OSImage = cmp.Or(g.OSImage, "flatcar-stable")
	if name := c.Metadata.Name; isDomain(name) && (name[0] < 'a' || gcpReservedName.MatchString(name)) {
		r.errorf("metadata.name", "on Google Cloud a name must start with a letter, and may neither start with goog nor contain google")
	}
	checkMatch(r, path+".projectID", g.ProjectID, gcpProject(), "a project's ID, which is neither its name nor its number")
	checkMatch(r, path+".networkProjectID", g.NetworkProjectID, gcpProject(), "a project's ID, which is neither its name nor its number")
	checkMatch(r, path+".region", g.Region, gcpRegion, "a region, such as us-central1")
	g.checkNetwork(r, path, c)
	g.checkLabels(r, path+".userLabels")

	cmp.Or(g.DefaultMachinePlatform, &GCPPool{}).check(r, path+".defaultMachinePlatform", g.Region)
	for poolPath, pool := range c.pools() {
		cmp.Or(pool.Platform.GCP, &GCPPool{}).check(r, poolPath+".platform.gcp", g.Region)
		g.Pool(*pool).checkWhole(r, poolPath+".platform.gcp")
	}
	const noSpot = "masters cannot be Spot VMs; set it on compute pools"
	if g.DefaultMachinePlatform != nil && g.DefaultMachinePlatform.Spot {
		r.errorf(path+".defaultMachinePlatform.spot", noSpot)
	}
	if g.Pool(c.ControlPlane).Spot {
		r.errorf("controlPlane.platform.gcp.spot", noSpot)
	}
	if g.Pool(c.ControlPlane).OSDisk.DiskType == "pd-standard" {
		r.warnf("controlPlane", "a pd-standard disk is too slow for etcd; choose pd-ssd or pd-balanced")
	}
}

func (g *GCP) checkNetwork(r *report, path string, c *Config) {
	existing := g.Network+g.ControlPlaneSubnet+g.ComputeSubnet+g.NetworkProjectID != ""
	for _, field := range [][2]string{{"network", g.Network}, {"controlPlaneSubnet", g.ControlPlaneSubnet}, {"computeSubnet", g.ComputeSubnet}} {
		checkMatch(r, path+"."+field[0], field[1], gcpName(), "the name of a network or subnet")
		if existing && field[1] == "" {
			r.errorf(path+"."+field[0], "is required for an existing network, which takes network, controlPlaneSubnet and computeSubnet")
		}
	}
	if cidr := c.Networking.MachineNetwork[0].CIDR; !existing && cidr.Bits() > smallestGCPNetwork {
		r.errorf("networking.machineNetwork[0].cidr", "%s is too small for two subnets; give at least a /%d", cidr, smallestGCPNetwork)
	}
}

func (g *GCP) checkLabels(r *report, path string) {
	if len(g.UserLabels) > maxGCPLabels {
		r.errorf(path, "has %d labels; keep at most %d", len(g.UserLabels), maxGCPLabels)
	}
	// These take 15 ms to compile, which most runs can do without.
	if len(g.UserLabels) == 0 {
		return
	}
	gcpLabelKey, gcpLabel := regexp.MustCompile(`^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\pN_-]{0,62}$`), regexp.MustCompile(`^[\p{Ll}\p{Lo}\pN_-]{0,63}$`)
	var keys []string
	for i, label := range g.UserLabels {
		at := schema.Index(path, i)
		keys = append(keys, label.Key)
		checkMatch(r, at+".key", label.Key, gcpLabelKey, "up to 63 lower-case letters, digits, _ and -, starting with a letter")
		checkMatch(r, at+".value", label.Value, gcpLabel, "up to 63 lower-case letters, digits, _ and -")
		if strings.HasPrefix(label.Key, "kubernetes-io") || strings.HasPrefix(label.Key, "openshift-io") {
			r.errorf(at+".key", "this label is reserved; choose another key")
		}
	}
	checkUnique(r, path, keys)
}

func (p *GCPPool) check(r *report, path, region string) {
	checkMatch(r, path+".type", p.Type, gcpName(), "a machine type, such as n2-standard-2")
	for i, zone := range p.Zones {
		if gcpRegion.MatchString(region) && (!gcpName().MatchString(zone) || !strings.HasPrefix(zone, region+"-")) {
			r.errorf(schema.Index(path+".zones", i), "%s is not a zone of %s, such as %[2]s-b", show(zone), region)
		}
	}
	checkUnique(r, path+".zones", p.Zones)
	if size := p.OSDisk.DiskSizeGB; size != 0 && (size < 16 || size > 65536) {
		r.errorf(path+".osDisk.diskSizeGB", "must be from 16 to 65536")
	}
	key, keyPath := p.OSDisk.EncryptionKey, path+".osDisk.encryptionKey"
	checkMatch(r, keyPath+".kmsKey.name", key.KMSKey.Name, gcpKeyName(), "a key's name")
	checkMatch(r, keyPath+".kmsKey.keyRing", key.KMSKey.KeyRing, gcpKeyName(), "a key ring's name")
	checkMatch(r, keyPath+".kmsKey.location", key.KMSKey.Location, gcpName(), "a location, such as global")
	checkMatch(r, keyPath+".kmsKey.projectID", key.KMSKey.ProjectID, gcpProject(), "a project's ID")
	checkMatch(r, keyPath+".kmsKeyServiceAccount", key.KMSKeyServiceAccount, gcpAccount, "a service account's email address")
	checkMatch(r, path+".serviceAccount", p.ServiceAccount, gcpAccount, "a service account's email address")
	checkMatch(r, path+".osImage.project", p.OSImage.Project, gcpProject(), "a project's ID")
	checkMatch(r, path+".osImage.name", p.OSImage.Name, gcpName(), "an image's name")
	for i, tag := range p.Tags {
		checkMatch(r, schema.Index(path+".tags", i), tag, gcpName(), "a network tag: up to 63 lower-case letters, digits and inner hyphens, starting with a letter")
	}
	checkUnique(r, path+".tags", p.Tags)
	if len(p.Tags) > maxGCPTags {
		r.errorf(path+".tags", "has %d tags; keep at most %d", len(p.Tags), maxGCPTags)
	}
	for i, gpu := range p.Accelerators {
		checkMatch(r, schema.Index(path+".accelerators", i)+".type", gpu.Type, gcpName(), "a type of GPU, such as nvidia-tesla-t4")
		if gpu.Count < 1 {
			r.errorf(schema.Index(path+".accelerators", i)+".count", "must be at least 1")
		}
	}
}

// checkWhole takes settings that are filled in.
func (p GCPPool) checkWhole(r *report, path string) {
	if hyperdiskTypes.MatchString(p.Type) && strings.HasPrefix(p.OSDisk.DiskType, "pd-") {
		r.errorf(path+".type", "%s cannot have a %s disk; set osDisk.diskType to hyperdisk-balanced", show(p.Type), p.OSDisk.DiskType)
	}
	if len(p.Accelerators) > 0 && !gpuTypes.MatchString(p.Type) {
		r.errorf(path+".type", "accelerators need a type that takes them, such as n1-standard-4")
	}
}

// Pool returns a pool's settings, filled in from defaultMachinePlatform and the disk's
// defaults. Its type and zones stay empty where the config leaves them to the region.
func (g *GCP) Pool(pool Pool) GCPPool {
	own, shared := cmp.Or(pool.Platform.GCP, &GCPPool{}), cmp.Or(g.DefaultMachinePlatform, &GCPPool{})
	diskType := "pd-ssd"
	if hyperdiskTypes.MatchString(cmp.Or(own.Type, shared.Type)) {
		diskType = "hyperdisk-balanced"
	}
	return GCPPool{
		Type:  cmp.Or(own.Type, shared.Type),
		Zones: ownOrShared(own.Zones, shared.Zones),
		OSDisk: GCPDisk{
			// Seven such disks fit a new project's quota of 500 GiB.
			DiskSizeGB:    cmp.Or(own.OSDisk.DiskSizeGB, shared.OSDisk.DiskSizeGB, 64),
			DiskType:      cmp.Or(own.OSDisk.DiskType, shared.OSDisk.DiskType, diskType),
			EncryptionKey: cmp.Or(own.OSDisk.EncryptionKey, shared.OSDisk.EncryptionKey),
		},
		OSImage:        cmp.Or(own.OSImage, shared.OSImage),
		Tags:           ownOrShared(own.Tags, shared.Tags),
		ServiceAccount: cmp.Or(own.ServiceAccount, shared.ServiceAccount),
		Spot:           own.Spot,
		Accelerators:   ownOrShared(own.Accelerators, shared.Accelerators),
	}
}

// CheckPool holds settings that come from elsewhere, such as an edited manifest, to a pool's rules.
func (g *GCP) CheckPool(settings GCPPool) error {
	return checkSettings(func(r *report) {
		settings.check(r, "", g.Region)
		settings.checkWhole(r, "")
	})
}
