package installconfig

import (
	"cmp"
)

const (
	defaultVolumeSize = 120
	defaultVolumeType = "gp3"
)

// Pool returns a pool's settings, filled in from defaultMachinePlatform and the root volume's
// defaults. Its type and zones stay empty where the config leaves them to the region.
func (a *AWS) Pool(pool Pool) AWSPool {
	own, shared := cmp.Or(pool.Platform.AWS, &AWSPool{}), cmp.Or(a.DefaultMachinePlatform, &AWSPool{})
	volume := AWSRootVolume{
		Size:      cmp.Or(own.RootVolume.Size, shared.RootVolume.Size, defaultVolumeSize),
		Type:      cmp.Or(own.RootVolume.Type, shared.RootVolume.Type, defaultVolumeType),
		KMSKeyARN: cmp.Or(own.RootVolume.KMSKeyARN, shared.RootVolume.KMSKeyARN),
	}
	if takesIOPS(volume.Type) {
		volume.IOPS = cmp.Or(own.RootVolume.IOPS, shared.RootVolume.IOPS)
	}
	return AWSPool{
		Type:                       cmp.Or(own.Type, shared.Type),
		Zones:                      ownOrShared(own.Zones, shared.Zones),
		RootVolume:                 volume,
		AMIID:                      cmp.Or(own.AMIID, shared.AMIID),
		SpotMarketOptions:          own.SpotMarketOptions,
		AdditionalSecurityGroupIDs: ownOrShared(own.AdditionalSecurityGroupIDs, shared.AdditionalSecurityGroupIDs),
		TargetGroupARNs:            ownOrShared(own.TargetGroupARNs, shared.TargetGroupARNs),
	}
}

// CheckPool holds settings that come from elsewhere, such as an edited manifest, to a pool's rules.
func (a *AWS) CheckPool(settings AWSPool) error {
	return checkSettings(func(r *report) { settings.check(r, "", a.Region, AWSRootVolume{}) })
}

func takesIOPS(volumeType string) bool { return volumeType != "gp2" && volumeType != "standard" }

func ownOrShared[T any](own, shared []T) []T {
	if len(own) > 0 {
		return own
	}
	return shared
}
