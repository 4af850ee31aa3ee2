package account

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// Instances lists those that pass all the filters.
func (a *Account) Instances(ctx context.Context, filters ...types.Filter) ([]types.Instance, error) {
	pages := ec2.NewDescribeInstancesPaginator(a.EC2, &ec2.DescribeInstancesInput{Filters: filters})
	return All(ctx, pages, func(page *ec2.DescribeInstancesOutput) (instances []types.Instance) {
		for _, reservation := range page.Reservations {
			instances = append(instances, reservation.Instances...)
		}
		return instances
	})
}
