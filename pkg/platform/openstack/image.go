package openstack

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
	"github.com/sirupsen/logrus"

	"github.com/installer/installer/internal/osimage"
	"github.com/installer/installer/pkg/platform/openstack/internal/owned"
)

const imageField = "platform.openstack.clusterOSImage"

// imageSource is a name in Glance, a file or a URL.
func (l *layout) imageSource() string {
	return cmp.Or(l.OSImage, l.settings.ClusterOSImage, defaultImage)
}

// sourceHash leaves out the override, which the shell of a later run may lack.
func (l *layout) sourceHash() string {
	sum := sha256.Sum256([]byte(l.settings.ClusterOSImage))
	return hex.EncodeToString(sum[:6])
}

func (l *layout) sourceTag() string { return owned.SourceKey + "=" + l.sourceHash() }

// hasNoSource is true of the image that an earlier installer uploaded, which counts as that of the config.
func (l *layout) hasNoSource(image owned.Item) bool {
	return image.Name == l.name("os") && !slices.ContainsFunc(image.Mark, func(tag string) bool { return strings.HasPrefix(tag, owned.SourceKey+"=") })
}

func (l *layout) findImage(ctx context.Context) (err error) {
	if osimage.IsSource(l.imageSource()) {
		for _, image := range l.activeImages() {
			if image.Mark.Has(l.sourceTag()) || l.hasNoSource(image) {
				l.image.ID = image.ID
			}
		}
		return nil
	}
	all, err := l.cloud.Images(ctx)
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(image images.Image) bool { return slices.Contains(image.Tags, owned.BootstrapTag) })
	l.image, err = choose(imageField, "image", l.imageSource(), all, func(image images.Image) string { return image.Name })
	return err
}

// activeImages are the cluster's images that have all their data.
func (l *layout) activeImages() owned.Items {
	return slices.DeleteFunc(l.existing.Of(owned.Image), func(item owned.Item) bool { return item.Status != string(images.ImageStatusActive) })
}

// uploaded returns the ID of the cluster's active image of a name, if there is one.
func (l *layout) uploaded(name string) string {
	if found := l.activeImages().Named(name); len(found) > 0 {
		return found[0].ID
	}
	return ""
}

// upload puts the operating system in Glance, unless it is there.
func (l *layout) upload(ctx context.Context, log logrus.FieldLogger) error {
	for _, item := range l.existing.Of(owned.Image) {
		var err error
		switch {
		// Glance queues an image again when its upload is cut short. One that is being saved may be another installer's.
		case item.Status == string(images.ImageStatusQueued):
			err = item.Delete(ctx, l.cloud)
		case item.ID == l.image.ID && l.hasNoSource(item):
			err = l.cloud.TagImage(ctx, item.ID, l.sourceTag())
		}
		if err != nil {
			return fmt.Errorf("image %s: %w", item.Name, err)
		}
	}
	if l.image.ID != "" {
		return nil
	}
	image, err := osimage.Open(ctx, l.imageSource(), l.Dir)
	if err != nil {
		return fmt.Errorf("%s: %w", imageField, err)
	}
	defer image.Close()
	name := l.name("os")
	if l.uploaded(name) != "" {
		name += "-" + l.sourceHash()
	}
	log.Infof("Uploading the operating system to Glance as %s...", name)
	l.image.ID, err = l.cloud.Upload(ctx, name, image.Format, l.mark(l.sourceTag()), image)
	return err
}
