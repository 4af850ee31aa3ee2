package account

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// Offerings returns, for each instance type, the zones of the region that offer it.
func (a *Account) Offerings(ctx context.Context, instanceTypes []string) (map[string][]string, error) {
	pages := ec2.NewDescribeInstanceTypeOfferingsPaginator(a.EC2, &ec2.DescribeInstanceTypeOfferingsInput{
		LocationType: types.LocationTypeAvailabilityZone,
		Filters:      []types.Filter{{Name: aws.String("instance-type"), Values: instanceTypes}},
	})
	offerings, err := All(ctx, pages, func(page *ec2.DescribeInstanceTypeOfferingsOutput) []types.InstanceTypeOffering {
		return page.InstanceTypeOfferings
	})
	zones := map[string][]string{}
	for _, offering := range offerings {
		name := string(offering.InstanceType)
		zones[name] = append(zones[name], aws.ToString(offering.Location))
	}
	return zones, err
}
