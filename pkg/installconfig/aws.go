package installconfig

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

// AWS holds the settings of a cluster on Amazon Web Services.
type AWS struct {
	// The region, such as us-east-1.
	Region string `json:"region" schema:"required"`

	// Up to 45 tags for every resource. `Name`, `openshiftClusterID` and keys that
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
	// The service: autoscaling, ec2, elasticloadbalancing, iam, route53, s3,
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

// A resource takes 50 tags.
const maxUserTags = 45

var (
	awsRegion      = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-[0-9]+$`)
	awsReservedTag = regexp.MustCompile(`^(Name$|openshiftClusterID$|(?i:aws:)|kubernetes\.io/cluster/|openshift-install/)`)
	awsPrice       = regexp.MustCompile(`^[0-9]*\.?[0-9]+$`)
)

func (*AWS) traits() platformTraits {
	// AWS keeps five addresses, and the bootstrap machine needs one.
	return platformTraits{severalNetworks: true, reservedAddresses: 6, publishInternal: true}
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
		r.errorf(path, "AWS leaves room for %d tags beside the cluster's own; remove %d", maxUserTags, len(a.UserTags)-maxUserTags)
	}
	for _, key := range slices.Sorted(maps.Keys(a.UserTags)) {
		switch {
		case awsReservedTag.MatchString(key):
			r.errorf(entryPath(path, key), "this tag is reserved; choose another key")
		case key == "" || utf8.RuneCountInString(key) > 128 || utf8.RuneCountInString(a.UserTags[key]) > 256:
			r.errorf(entryPath(path, key), "AWS allows a key of 1 to 128 characters, and a value of up to 256")
		}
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
	if spot := p.SpotMarketOptions; spot != nil && spot.MaxPrice != "" && !awsPrice.MatchString(spot.MaxPrice) {
		r.errorf(path+".spotMarketOptions.maxPrice", "%s is not a price, such as 0.25", show(spot.MaxPrice))
	}

	volume := p.RootVolume
	checkAtLeast(r, path+".rootVolume.size", volume.Size, minDiskGiB)
	checkPrefix(r, path+".rootVolume.kmsKeyARN", volume.KMSKeyARN, "arn:")
	switch kind := cmp.Or(volume.Type, inherited.Type); {
	case volume.IOPS > 0 && !takesIOPS(kind):
		r.errorf(path+".rootVolume.iops", "a %s volume takes no iops; remove it, or choose gp3", kind)
	case strings.HasPrefix(volume.Type, "io") && cmp.Or(volume.IOPS, inherited.IOPS) == 0:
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
