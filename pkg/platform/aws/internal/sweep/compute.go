package sweep

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	autoscalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

// The kinds of resource that are machines, or make them.
const (
	KindInstance = "instance"
	KindGroup    = "autoscaling group"
)

func (s *Sweep) groups(ctx context.Context, _ scope) ([]item, error) {
	pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(s.AutoScaling, &autoscaling.DescribeAutoScalingGroupsInput{})
	return account.All(ctx, pages, func(page *autoscaling.DescribeAutoScalingGroupsOutput) (items []item) {
		for _, group := range page.AutoScalingGroups {
			i := item{
				kind: KindGroup, id: text(group.AutoScalingGroupName), order: orderGroups, created: aws.ToTime(group.CreatedTime),
				tags: tagsOf(group.Tags, func(t autoscalingtypes.TagDescription) (key, value *string) { return t.Key, t.Value }),
				remove: call(s.AutoScaling.DeleteAutoScalingGroup, &autoscaling.DeleteAutoScalingGroupInput{
					AutoScalingGroupName: group.AutoScalingGroupName, ForceDelete: aws.Bool(true),
				}),
			}
			i.subnet, _, _ = strings.Cut(text(group.VPCZoneIdentifier), ",")
			// A group takes minutes to go, and nothing else need wait for that.
			if text(group.Status) == "Delete in progress" {
				i.order, i.remove = orderLast, s.awaitGroup(i.id)
			}
			items = append(items, i)
		}
		return items
	})
}

// placeGroups gives autoscaling groups the VPC of their subnets.
func placeGroups(found []item) {
	for n, group := range found {
		if group.subnet == "" {
			continue
		}
		if at := slices.IndexFunc(found, func(i item) bool { return i.id == group.subnet }); at >= 0 {
			found[n].vpc = found[at].vpc
		}
	}
}

func (s *Sweep) awaitGroup(name string) step {
	return func(ctx context.Context) error {
		return autoscaling.NewGroupNotExistsWaiter(s.AutoScaling, func(o *autoscaling.GroupNotExistsWaiterOptions) {
			o.MinDelay, o.MaxDelay = pollInterval, pollInterval
		}).Wait(ctx, &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}}, longestWait)
	}
}

func (s *Sweep) instances(ctx context.Context, where scope) ([]item, error) {
	return where.taggedOrInside("vpc-id", func(filters []types.Filter) ([]item, error) {
		instances, err := s.Instances(ctx, filters...)
		var items []item
		for _, instance := range instances {
			if instance.State.Name == types.InstanceStateNameTerminated {
				continue
			}
			items = append(items, item{
				kind: KindInstance, id: text(instance.InstanceId), order: orderInstances, tags: ec2Tags(instance.Tags),
				vpc: text(instance.VpcId), created: aws.ToTime(instance.LaunchTime), address: text(instance.PrivateIpAddress),
				remove: s.terminate(text(instance.InstanceId)),
			})
		}
		return items, err
	})
}

func (s *Sweep) terminate(id string) step {
	return func(ctx context.Context) error {
		if _, err := s.EC2.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{id}}); err != nil {
			return err
		}
		return ec2.NewInstanceTerminatedWaiter(s.EC2, func(o *ec2.InstanceTerminatedWaiterOptions) {
			o.MinDelay, o.MaxDelay = pollInterval, pollInterval
		}).Wait(ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{id}}, longestWait)
	}
}

func (s *Sweep) launchTemplates(ctx context.Context, where scope) ([]item, error) {
	pages := ec2.NewDescribeLaunchTemplatesPaginator(s.EC2, &ec2.DescribeLaunchTemplatesInput{Filters: where.tagged()})
	return account.All(ctx, pages, func(page *ec2.DescribeLaunchTemplatesOutput) (items []item) {
		for _, template := range page.LaunchTemplates {
			items = append(items, item{
				kind: "launch template", id: text(template.LaunchTemplateId), order: orderLoose,
				tags: ec2Tags(template.Tags), created: aws.ToTime(template.CreateTime),
				remove: call(s.EC2.DeleteLaunchTemplate, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: template.LaunchTemplateId}),
			})
		}
		return items
	})
}

func (s *Sweep) volumes(ctx context.Context, where scope) ([]item, error) {
	pages := ec2.NewDescribeVolumesPaginator(s.EC2, &ec2.DescribeVolumesInput{Filters: where.tagged()})
	return account.All(ctx, pages, func(page *ec2.DescribeVolumesOutput) (items []item) {
		for _, volume := range page.Volumes {
			if volume.State == types.VolumeStateDeleting || volume.State == types.VolumeStateDeleted {
				continue
			}
			i := item{
				kind: "volume", id: text(volume.VolumeId), order: orderLoose, tags: ec2Tags(volume.Tags), created: aws.ToTime(volume.CreateTime),
				remove: call(s.EC2.DeleteVolume, &ec2.DeleteVolumeInput{VolumeId: volume.VolumeId}),
			}
			if policy, recorded := i.tags[reclaimTag]; recorded && policy != "Delete" {
				i.kind, i.remove = "the cluster's tag on retained volume", s.unmark(i)
			}
			if claim := i.tags[claimTag+"name"]; claim != "" {
				i.tags["Name"] = "claim " + i.tags[claimTag+"namespace"] + "/" + claim
			}
			items = append(items, i)
		}
		return items
	})
}

// claimTag starts the keys of the tags in which the CSI driver names a volume's claim.
const claimTag = "kubernetes.io/created-for/pvc/"

// unmark leaves a resource to the user.
func (s *Sweep) unmark(i item) step {
	input := &ec2.DeleteTagsInput{Resources: []string{i.id}}
	for _, key := range s.marks.keys() {
		input.Tags = append(input.Tags, types.Tag{Key: &key})
	}
	return call(s.EC2.DeleteTags, input)
}

// images lists images and their snapshots, to which a copy does not pass its tags.
func (s *Sweep) images(ctx context.Context, where scope) ([]item, error) {
	pages := ec2.NewDescribeImagesPaginator(s.EC2, &ec2.DescribeImagesInput{Owners: []string{"self"}, Filters: where.tagged()})
	return account.All(ctx, pages, func(page *ec2.DescribeImagesOutput) (items []item) {
		for _, image := range page.Images {
			if image.State == types.ImageStateDeregistered {
				continue
			}
			var steps []step
			for _, device := range image.BlockDeviceMappings {
				if device.Ebs != nil && device.Ebs.SnapshotId != nil {
					items = append(items, s.snapshot(device.Ebs.SnapshotId, image.Tags, nil))
					steps = append(steps, s.mark(*device.Ebs.SnapshotId, ec2Tags(image.Tags)))
				}
			}
			items = append(items, item{
				kind: "image", id: text(image.ImageId), order: orderImages, tags: ec2Tags(image.Tags),
				remove: inSequence(append(steps, call(s.EC2.DeregisterImage, &ec2.DeregisterImageInput{ImageId: image.ImageId}))...),
			})
		}
		return items
	})
}

// mark hands an image's marks to its snapshot, so that a destroy cut short between the two still finds it.
func (s *Sweep) mark(snapshot string, from tags) step {
	input := &ec2.CreateTagsInput{Resources: []string{snapshot}}
	for _, key := range s.marks.keys() {
		if value, ok := from[key]; ok {
			input.Tags = append(input.Tags, types.Tag{Key: &key, Value: &value})
		}
	}
	return call(s.EC2.CreateTags, input)
}

func (s *Sweep) snapshots(ctx context.Context, where scope) ([]item, error) {
	pages := ec2.NewDescribeSnapshotsPaginator(s.EC2, &ec2.DescribeSnapshotsInput{OwnerIds: []string{"self"}, Filters: where.tagged()})
	return account.All(ctx, pages, func(page *ec2.DescribeSnapshotsOutput) (items []item) {
		for _, snapshot := range page.Snapshots {
			items = append(items, s.snapshot(snapshot.SnapshotId, snapshot.Tags, snapshot.StartTime))
		}
		return items
	})
}

func (s *Sweep) snapshot(id *string, list []types.Tag, started *time.Time) item {
	return item{
		kind: "snapshot", id: text(id), order: orderLoose, tags: ec2Tags(list), created: aws.ToTime(started),
		remove: call(s.EC2.DeleteSnapshot, &ec2.DeleteSnapshotInput{SnapshotId: id}),
	}
}
