package aws

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

// The accounts from which the operating systems' makers publish.
const (
	flatcarOwner = "075585003325"
	fedoraOwner  = "125523088429"
)

// image is an AMI that machines can boot.
type image struct {
	ID         string `json:"id"`
	RootDevice string `json:"root_device"`
	// size is the smallest root volume that holds it, in GiB.
	size int
}

// images looks each image up once.
type images struct {
	account *account.Account
	osImage string
	found   map[string]image
}

// find returns the image with an ID or, for no ID, the newest of the operating system.
func (i images) find(ctx context.Context, id string) (image, error) {
	if known, ok := i.found[id]; ok {
		return known, nil
	}
	query, description := &ec2.DescribeImagesInput{ImageIds: []string{id}}, ""
	if id == "" {
		query, description = osQuery(i.osImage)
	}
	query.Filters = append(query.Filters, filter("architecture", "x86_64"), filter("state", "available"))
	candidates, err := account.All(ctx, ec2.NewDescribeImagesPaginator(i.account.EC2, query),
		func(page *ec2.DescribeImagesOutput) []ec2types.Image { return page.Images })
	if err != nil && !account.HasCode(err, "InvalidAMIID.NotFound", "InvalidAMIID.Malformed", "InvalidAMIID.Unavailable") {
		return image{}, fmt.Errorf("looking up the image %s: %w", cmp.Or(id, i.osImage), err)
	}
	candidates = slices.DeleteFunc(candidates, func(c ec2types.Image) bool { return !strings.HasPrefix(sdk.ToString(c.Description), description) })
	if len(candidates) == 0 {
		return image{}, fmt.Errorf("%s has no x86_64 image %s; set amiID to an image of Flatcar or Fedora CoreOS in that region",
			i.account.Region, cmp.Or(id, i.osImage))
	}

	newest := slices.MaxFunc(candidates, func(a, b ec2types.Image) int {
		return cmp.Compare(sdk.ToString(a.CreationDate), sdk.ToString(b.CreationDate))
	})
	found := image{ID: *newest.ImageId, RootDevice: sdk.ToString(newest.RootDeviceName)}
	for _, device := range newest.BlockDeviceMappings {
		if sdk.ToString(device.DeviceName) == found.RootDevice && device.Ebs != nil {
			found.size = int(sdk.ToInt32(device.Ebs.VolumeSize))
		}
	}
	i.found[id] = found
	return found, nil
}

// osQuery also returns how the images' descriptions start: Fedora CoreOS names its stream only there.
func osQuery(osImage string) (query *ec2.DescribeImagesInput, description string) {
	owner, name := flatcarOwner, "Flatcar-"+strings.TrimPrefix(osImage, "flatcar-")+"-*"
	if stream, ok := strings.CutPrefix(osImage, "fedora-coreos-"); ok {
		owner, name, description = fedoraOwner, "fedora-coreos-*", "Fedora CoreOS "+stream+" "
	}
	return &ec2.DescribeImagesInput{Owners: []string{owner}, Filters: []ec2types.Filter{filter("name", name)}}, description
}
