package sweep

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

func ec2Tags(list []types.Tag) tags {
	return tagsOf(list, func(t types.Tag) (key, value *string) { return t.Key, t.Value })
}

func filter(name string, values ...string) []types.Filter {
	return []types.Filter{{Name: &name, Values: values}}
}

func (s scope) tagged() []types.Filter { return filter("tag-key", s.tagKeys...) }

// taggedOrInside lists twice, since EC2 has no "or" between filters.
func (s scope) taggedOrInside(vpcFilter string, list func([]types.Filter) ([]item, error)) ([]item, error) {
	tagged, err := list(s.tagged())
	if err != nil || len(s.vpcs) == 0 {
		return tagged, err
	}
	inside, err := list(filter(vpcFilter, s.vpcs...))
	return append(tagged, inside...), err
}

// sharedTags are the cluster's tags on what it only borrowed, such as the user's subnets.
func (s *Sweep) sharedTags(ctx context.Context) ([]item, error) {
	key := s.marks.clusterTag()
	pages := ec2.NewDescribeTagsPaginator(s.EC2, &ec2.DescribeTagsInput{Filters: filter("key", key)})
	return account.All(ctx, pages, func(page *ec2.DescribeTagsOutput) (items []item) {
		for _, tag := range page.Tags {
			if text(tag.Key) != key || text(tag.Value) != shared {
				continue
			}
			items = append(items, item{
				kind: "shared tag on", id: text(tag.ResourceId), order: orderLast,
				remove: call(s.EC2.DeleteTags, &ec2.DeleteTagsInput{
					Resources: []string{text(tag.ResourceId)},
					Tags:      []types.Tag{{Key: tag.Key, Value: tag.Value}},
				}),
			})
		}
		return items
	})
}
