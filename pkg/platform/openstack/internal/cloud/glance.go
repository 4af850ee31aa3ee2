package cloud

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/imagedata"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
)

// Upload streams content into a new private image, and returns the image's ID.
// After a failure the image remains, with its tags and without data.
func (c *Cloud) Upload(ctx context.Context, name, diskFormat string, tags []string, content io.Reader) (string, error) {
	image, err := images.Create(ctx, c.Image, images.CreateOpts{
		Name: name, Tags: tags, Visibility: new(images.ImageVisibilityPrivate), ContainerFormat: "bare", DiskFormat: diskFormat,
	}).Extract()
	if err != nil {
		return "", fmt.Errorf("creating image %s: %w", name, err)
	}
	if err := imagedata.Upload(ctx, c.Image, image.ID, content).Err; err != nil {
		return "", fmt.Errorf("uploading image %s: %w", name, err)
	}
	return image.ID, nil
}

// ImageURL is where the bearer of a token fetches an image's data.
func (c *Cloud) ImageURL(id string) string { return c.Image.ServiceURL("images", id, "file") }

// GlanceCA returns the one certificate on which our trust in Glance rests, or nothing
// without TLS. A whole bundle, as cacert may name, would not fit in user data.
func (c *Cloud) GlanceCA(ctx context.Context) ([]byte, error) {
	response, err := c.Image.Get(ctx, c.Image.ServiceURL("images")+"?limit=1", nil, &gophercloud.RequestOpts{OkCodes: []int{http.StatusOK}})
	if err != nil {
		return nil, fmt.Errorf("reading Glance's certificate: %w", err)
	}
	defer response.Body.Close()
	if response.TLS == nil {
		return nil, nil
	}
	// With `verify: false` there is no verified chain, and machines pin what we were shown.
	chain := response.TLS.PeerCertificates
	if verified := response.TLS.VerifiedChains; len(verified) > 0 {
		chain = verified[0]
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: chain[len(chain)-1].Raw}), nil
}

// TagImage adds a tag to an image.
func (c *Cloud) TagImage(ctx context.Context, id, tag string) error {
	response, err := c.Image.Put(ctx, c.Image.ServiceURL("images", id, "tags", tag), nil, nil, &gophercloud.RequestOpts{OkCodes: []int{http.StatusNoContent}})
	if err != nil {
		return err
	}
	return response.Body.Close()
}
