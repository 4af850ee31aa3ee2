package sweep

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"

	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

// objectsPerRequest is the most that DeleteObjects takes.
const objectsPerRequest = 1000

func (s *Sweep) buckets(ctx context.Context, _ scope) ([]item, error) {
	pages := s3.NewListBucketsPaginator(s.S3, &s3.ListBucketsInput{BucketRegion: &s.Region})
	list, err := account.All(ctx, pages, func(page *s3.ListBucketsOutput) (list []untagged) {
		for _, bucket := range page.Buckets {
			name := text(bucket.Name)
			list = append(list, untagged{
				item: item{
					kind: "bucket", id: name, arn: name, order: orderLoose, created: aws.ToTime(bucket.CreationDate),
					remove: inSequence(s.emptyBucket(name), call(s.S3.DeleteBucket, &s3.DeleteBucketInput{Bucket: &name})),
				},
				needed: s.namedForCluster(name),
				readTags: func(ctx context.Context) (tags, error) {
					result, err := s.S3.GetBucketTagging(ctx, &s3.GetBucketTaggingInput{Bucket: &name})
					if err != nil {
						return nil, err
					}
					return tagsOf(result.TagSet, func(t types.Tag) (key, value *string) { return t.Key, t.Value }), nil
				},
			})
		}
		return list
	})
	if err != nil {
		return nil, err
	}
	return s.withTags(ctx, list)
}

func (s *Sweep) emptyBucket(bucket string) step {
	return func(ctx context.Context) error {
		pages := s3.NewListObjectVersionsPaginator(s.S3, &s3.ListObjectVersionsInput{Bucket: &bucket})
		objects, err := account.All(ctx, pages, func(page *s3.ListObjectVersionsOutput) (objects []types.ObjectIdentifier) {
			for _, version := range page.Versions {
				objects = append(objects, types.ObjectIdentifier{Key: version.Key, VersionId: version.VersionId})
			}
			for _, marker := range page.DeleteMarkers {
				objects = append(objects, types.ObjectIdentifier{Key: marker.Key, VersionId: marker.VersionId})
			}
			return objects
		})
		if err != nil {
			return err
		}
		for batch := range slices.Chunk(objects, objectsPerRequest) {
			result, err := s.S3.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: &bucket, Delete: &types.Delete{Objects: batch, Quiet: aws.Bool(true)}})
			if err != nil {
				return err
			}
			if len(result.Errors) > 0 {
				failure := result.Errors[0]
				return fmt.Errorf("object %q: %w", text(failure.Key), &smithy.GenericAPIError{Code: text(failure.Code), Message: text(failure.Message)})
			}
		}
		return nil
	}
}
