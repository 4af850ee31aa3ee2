package installconfig

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

// AWS holds the settings of a cluster on Amazon Web Services.
type AWS struct {
	// The region, such as us-east-1.
	Region string `json:"region" schema:"required"`

	// Up to 7 tags for every resource. `Name`, `openshiftClusterID` and keys that
	// start with `aws:`, `kubernetes.io/cluster/` or `openshift-install/` are
	// reserved.
	UserTags map[string]string `json:"userTags,omitempty"`

	// The IDs of existing subnets to install into. Without them a VPC is created.
	Subnets []string `json:"subnets,omitempty"`

	// Machine settings for the pools that do not give their own.
	DefaultMachinePlatform *AWSPool `json:"defaultMachinePlatform,omitempty"`

	// Endpoints to use in place of the region's own.
	ServiceEndpoints []AWSServiceEndpoint `json:"serviceEndpoints,omitempty"`

	// The machines' operating system. The default is flatcar-stable.
	OSImage string `json:"osImage" enum:"flatcar-stable,flatcar-beta,flatcar-alpha,fedora-coreos-stable"`
}

// AWSServiceEndpoint is the address of one AWS service.
type AWSServiceEndpoint struct {
	// The service: autoscaling, ec2, elasticloadbalancing, iam, kms, route53, s3,
	// s3-control, servicequotas or sts. The installer calls no other.
	Name string `json:"name" schema:"required"`

	// The endpoint's URL.
	URL string `json:"url" schema:"required"`
}

// AWSPool holds the settings of EC2 instances.
type AWSPool struct {
	// The instance type. The default is one that the zones offer.
	Type string `json:"type,omitempty"`

	// The availability zones. The default is three of the region's.
	Zones []string `json:"zones,omitempty"`

	// The root volume, which is always encrypted.
	RootVolume AWSRootVolume `json:"rootVolume,omitzero"`

	// An image to boot in place of osImage.
	AMIID string `json:"amiID,omitempty"`

	// Asks for spot instances, even if empty. For compute pools only.
	SpotMarketOptions *AWSSpotMarketOptions `json:"spotMarketOptions,omitempty"`

	// The IDs of further security groups for the instances.
	AdditionalSecurityGroupIDs []string `json:"additionalSecurityGroupIDs,omitempty"`

	// The ARNs of further target groups for the instances to join.
	TargetGroupARNs []string `json:"targetGroupARNs,omitempty"`
}

// AWSRootVolume is an EBS volume.
type AWSRootVolume struct {
	// The size in GiB. The default is 120.
	Size int `json:"size,omitempty"`

	// The volume type. The default is gp3.
	Type string `json:"type,omitempty" enum:"gp2,gp3,io1,io2,standard"`

	// Provisioned operations per second, for gp3, io1 and io2.
	IOPS int `json:"iops,omitempty"`

	// The ARN of the encryption key. The default is the account's key for EBS.
	KMSKeyARN string `json:"kmsKeyARN,omitempty"`
}

// AWSSpotMarketOptions limits what spot instances may cost.
type AWSSpotMarketOptions struct {
	// The most to pay for an hour, in US dollars. The default is the on-demand
	// price.
	MaxPrice string `json:"maxPrice,omitempty"`
}

// Route 53 takes 10 tags in a call, and the provider makes only one. Three are the cluster's own.
const maxUserTags = 7

// volumeLimits are EBS's, by volume type. Sizes are in GiB.
var volumeLimits = map[string]struct{ maxSize, minIOPS, maxIOPS, iopsPerGiB int }{
	"gp2":      {maxSize: 16384},
	"gp3":      {65536, 3000, 80000, 500},
	"io1":      {16384, 100, 64000, 50},
	"io2":      {65536, 100, 256000, 1000},
	"standard": {maxSize: 1024},
}

var (
	awsRegion      = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-[0-9]+$`)
	awsReservedTag = regexp.MustCompile(`(?i)^(Name$|openshiftClusterID$|aws:|kubernetes\.io/cluster/|openshift-install/)`)
	awsTagText     = regexp.MustCompile(`^[\pL\pZ\pN_.:/=+@-]*$`)
	awsPrice       = regexp.MustCompile(`^[0-9]*\.?[0-9]+$`)
)

func (*AWS) traits() platformTraits {
	return platformTraits{
		replicas: 3, machineNetwork: defaultMachineNetwork, severalNetworks: true, publishInternal: true,
		// AWS keeps five addresses, and the bootstrap machine needs one.
		reservedAddresses: 6,
		extraKeys: extraKeysByType{
			reflect.TypeFor[AWS]():           awsExtraKeys,
			reflect.TypeFor[AWSPool]():       awsPoolExtraKeys,
			reflect.TypeFor[AWSRootVolume](): awsRootVolumeExtraKeys,
		},
	}
}

func (a AWS) fixed() Platform {
	a.DefaultMachinePlatform = nil
	return Platform{AWS: &a}
}

func (a *AWS) complete(r *report, c *Config, defaults Defaults) {
	const path = "platform.aws"
	a.OSImage = cmp.Or(a.OSImage, defaults.AWSOSImage)
	if !awsRegion.MatchString(a.Region) {
		r.errorf(path+".region", "%s is not a region, such as us-east-1", show(a.Region))
	}
	checkPrefixes(r, path+".subnets", a.Subnets, "subnet-")
	if vpc := c.Networking.MachineNetwork[0].CIDR; len(a.Subnets) == 0 && vpc.IsValid() && vpc.Bits() < 16 {
		r.errorf("networking.machineNetwork[0].cidr", "%s is too large for a VPC; give at most a /16", vpc)
	}
	a.checkTags(r, path+".userTags")

	services := map[string]bool{}
	for i, endpoint := range a.ServiceEndpoints {
		endpointPath := schema.Index(path+".serviceEndpoints", i)
		checkURL(r, endpointPath+".url", endpoint.URL, "https", "http")
		if services[endpoint.Name] {
			r.errorf(endpointPath+".name", "this service has another endpoint; keep one")
		}
		services[endpoint.Name] = true
	}

	shared := cmp.Or(a.DefaultMachinePlatform, &AWSPool{})
	shared.check(r, path+".defaultMachinePlatform", a.Region, AWSRootVolume{})
	for poolPath, pool := range c.pools() {
		if pool.Platform.AWS != nil {
			pool.Platform.AWS.check(r, poolPath+".platform.aws", a.Region, shared.RootVolume)
		}
	}
	for _, spot := range []string{path + ".defaultMachinePlatform.spotMarketOptions", "controlPlane.platform.aws.spotMarketOptions"} {
		if r.has(spot) {
			r.errorf(spot, "masters cannot be spot instances; set it on compute pools")
		}
	}
}

func (a *AWS) checkTags(r *report, path string) {
	if len(a.UserTags) > maxUserTags {
		r.errorf(path, "Route 53 leaves room for %d tags beside the cluster's own; remove %d", maxUserTags, len(a.UserTags)-maxUserTags)
	}
	seen := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(a.UserTags)) {
		switch {
		case seen[strings.ToLower(key)]:
			r.errorf(entryPath(path, key), "to IAM this is the same key as another that differs only in case; keep one")
		case !awsTagText.MatchString(key + a.UserTags[key]):
			r.errorf(entryPath(path, key), "IAM and load balancers take only letters, digits, spaces and _ . : / = + - @")
		case awsReservedTag.MatchString(key):
			r.errorf(entryPath(path, key), "this tag is reserved; choose another key")
		case key == "" || utf8.RuneCountInString(key) > 128 || utf8.RuneCountInString(a.UserTags[key]) > 256:
			r.errorf(entryPath(path, key), "AWS allows a key of 1 to 128 characters, and a value of up to 256")
		}
		seen[strings.ToLower(key)] = true
	}
}

func (p *AWSPool) check(r *report, path, region string, inherited AWSRootVolume) {
	for i, zone := range p.Zones {
		if awsRegion.MatchString(region) && (zone == region || !strings.HasPrefix(zone, region)) {
			r.errorf(schema.Index(path+".zones", i), "%s is not a zone of %s, such as %[2]sa", show(zone), region)
		}
	}
	checkUnique(r, path+".zones", p.Zones)
	checkPrefix(r, path+".amiID", p.AMIID, "ami-")
	checkPrefixes(r, path+".additionalSecurityGroupIDs", p.AdditionalSecurityGroupIDs, "sg-")
	checkPrefixes(r, path+".targetGroupARNs", p.TargetGroupARNs, "arn:")
	if spot := p.SpotMarketOptions; spot != nil && spot.MaxPrice != "" {
		if price, _ := strconv.ParseFloat(spot.MaxPrice, 64); !awsPrice.MatchString(spot.MaxPrice) || price <= 0.001 {
			r.errorf(path+".spotMarketOptions.maxPrice", "%s is not a price above 0.001, such as 0.25", show(spot.MaxPrice))
		}
	}

	volume := p.RootVolume
	checkAtLeast(r, path+".rootVolume.size", volume.Size, minDiskGiB)
	checkPrefix(r, path+".rootVolume.kmsKeyARN", volume.KMSKeyARN, "arn:")
	kind := cmp.Or(volume.Type, inherited.Type, defaultVolumeType)
	size, iops := cmp.Or(volume.Size, inherited.Size), cmp.Or(volume.IOPS, inherited.IOPS)
	limits, known := volumeLimits[kind]
	most := limits.maxIOPS
	// Without a size here, that of each pool decides, when its manifests are checked.
	if size > 0 {
		most = min(most, size*limits.iopsPerGiB)
	}
	switch {
	case !known || volume == AWSRootVolume{}:
	case size > limits.maxSize:
		r.errorf(path+".rootVolume.size", "a %s volume has at most %d GiB", kind, limits.maxSize)
	case iops != 0 && takesIOPS(kind) && (iops < limits.minIOPS || iops > most):
		r.errorf(path+".rootVolume.iops", "must be from %d to %d for this %s volume", limits.minIOPS, most, kind)
	case volume.IOPS > 0 && !takesIOPS(kind):
		r.errorf(path+".rootVolume.iops", "a %s volume takes no iops; remove it, or choose gp3", kind)
	case strings.HasPrefix(volume.Type, "io") && iops == 0:
		r.errorf(path+".rootVolume.iops", "is required for an %s volume", kind)
	}
}

func (a *AWS) redacted() Platform {
	masked := *a
	masked.ServiceEndpoints = slices.Clone(a.ServiceEndpoints)
	for i, endpoint := range a.ServiceEndpoints {
		masked.ServiceEndpoints[i].URL = redactURL(endpoint.URL)
	}
	return Platform{AWS: &masked}
}
