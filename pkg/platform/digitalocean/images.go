package digitalocean

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/digitalocean/godo"

	"github.com/installer/installer/pkg/platform/digitalocean/internal/account"
)

const (
	flatcarURL       = "https://stable.release.flatcar-linux.net/amd64-usr/current/flatcar_production_digitalocean_image.bin.bz2"
	imageDescription = "Imported by openshift-install for all clusters in this region"
)

// importName has the region, which an image does not tell until its import has ended.
func (l *layout) importName() string {
	if l.OSImage != "" {
		return fmt.Sprintf("openshift-install-%.4x-%s", sha256.Sum256([]byte(l.OSImage)), l.settings.Region)
	}
	return "openshift-install-flatcar-stable-" + l.settings.Region
}

func (l *layout) isImport(image godo.Image) bool {
	return image.Name == l.importName() && image.Description == imageDescription && image.Status != "deleted"
}

// findImages returns, by their names in the specs, those of the droplets that are still to be made. The default one, "", may be missing.
func (l *layout) findImages(ctx context.Context) (map[string]godo.Image, error) {
	found, missing := map[string]godo.Image{}, l.missing()
	if len(missing) == 0 {
		return found, nil
	}
	all, err := account.All(ctx, l.api.Images.ListUser)
	if err != nil {
		return nil, fmt.Errorf("listing the images: %w", err)
	}
	if imported, ok := account.Find(all, l.isImport); ok {
		found[""] = imported
	}
	// A later run, without the override, keeps to the image that the cluster has.
	for _, d := range l.found.Droplets {
		inUse := func(i godo.Image) bool {
			return d.Image != nil && i.ID == d.Image.ID && i.Description == imageDescription
		}
		if image, ok := account.Find(all, inUse); ok && l.OSImage == "" {
			found[""] = image
		}
	}
	for _, d := range missing {
		if d.Image == "" {
			continue
		}
		matches := slices.DeleteFunc(slices.Clone(all), func(i godo.Image) bool {
			return i.Name != d.Image && strconv.Itoa(i.ID) != d.Image || !slices.Contains(i.Regions, l.settings.Region)
		})
		if len(matches) != 1 {
			return nil, fmt.Errorf("%s: the account has %d images %q in %s; give the ID of one from `doctl compute image list-user`", d.name, len(matches), d.Image, l.settings.Region)
		}
		found[d.Image] = matches[0]
	}
	return found, nil
}

// readyImages is findImages, with the default one imported if a droplet needs it.
func (l *layout) readyImages(ctx context.Context) error {
	images, err := l.findImages(ctx)
	if l.images = images; err != nil || !slices.ContainsFunc(l.missing(), func(d droplet) bool { return d.Image == "" }) {
		return err
	}
	if _, begun := images[""]; !begun {
		l.log.Infof("Importing the image %s, once for this region. That can take ten minutes or more...", l.importName())
		request := godo.CustomImageCreateRequest{
			Name: l.importName(), Description: imageDescription, Url: cmp.Or(l.OSImage, flatcarURL), Region: l.settings.Region, Distribution: "CoreOS",
		}
		images[""], err = account.Create(ctx,
			func() (*godo.Image, *godo.Response, error) { return l.api.Images.Create(ctx, &request) },
			func() ([]godo.Image, error) { return account.All(ctx, l.api.Images.ListUser) }, l.isImport)
		if err != nil {
			return fmt.Errorf("importing the image: %w", err)
		}
	}
	return account.Await(ctx, "the image "+images[""].Name+", which you can delete to have it imported again", func() (bool, error) {
		image, _, err := l.api.Images.GetByID(ctx, images[""].ID)
		if err == nil && image.Status == "deleted" {
			err = fmt.Errorf("DigitalOcean could not import it: %s; try again, or import it yourself as docs/digitalocean.md says", image.ErrorMessage)
		}
		return err == nil && image.Status == "available", err
	})
}
