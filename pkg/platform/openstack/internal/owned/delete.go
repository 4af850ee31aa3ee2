package owned

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/imagedata"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/routers"

	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/internal/pause"
	"github.com/installer/installer/pkg/platform/openstack/internal/cloud"
)

const (
	// serverPatience is how long a server may take to go before it is asked again.
	serverPatience = 2 * time.Minute
	maxTokenSize   = 8 << 10
)

// Resources are the items as the destroy loop takes them.
func (items Items) Resources(c *cloud.Cloud) []platform.Resource {
	var all []platform.Resource
	for _, item := range items {
		r := platform.Resource{
			Kind: string(item.Kind), Name: item.Name, Order: item.from.order, Bootstrap: item.Mark.Has(BootstrapTag),
			Delete: func(ctx context.Context) error { return item.Delete(ctx, c) },
		}
		if item.Mark.Has(TokenTag) {
			r.Order = 0 // a server that will not go must not keep a token alive
		}
		all = append(all, r)
	}
	return all
}

// Delete succeeds when the item is gone already. It fails, to be tried later, while something holds the item.
func (item Item) Delete(ctx context.Context, c *cloud.Cloud) error {
	err := item.release(ctx, c)
	if err == nil || cloud.IsNotFound(err) {
		err = item.remove(ctx)
	}
	if err == nil && item.Kind == Server {
		err = awaitServer(ctx, c, item.ID)
	}
	switch {
	case cloud.IsNotFound(err):
		return nil
	case gophercloud.ResponseCodeIs(err, http.StatusForbidden):
		return fmt.Errorf("%w: %w", platform.ErrRefused, err)
	}
	return err
}

func (item Item) remove(ctx context.Context) error {
	client := item.from.client
	response, err := client.Delete(ctx, client.ServiceURL(item.from.path, item.ID), &gophercloud.RequestOpts{
		OkCodes: []int{http.StatusOK, http.StatusAccepted, http.StatusNoContent},
	})
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// release does what must come before an item's deletion.
func (item Item) release(ctx context.Context, c *cloud.Cloud) error {
	switch {
	case item.Kind == Router:
		return detachRouter(ctx, c, item.ID)
	case item.Kind == Image && item.Mark.Has(TokenTag) && item.Status == string(images.ImageStatusActive):
		return revoke(ctx, c, item.ID)
	}
	return nil
}

// detachRouter removes a router's interfaces, which cannot be deleted as ports.
func detachRouter(ctx context.Context, c *cloud.Cloud, id string) error {
	// A route holds the interface that leads to its next hop.
	if err := routers.Update(ctx, c.Network, id, routers.UpdateOpts{Routes: &[]routers.Route{}}).Err; err != nil && !gophercloud.ResponseCodeIs(err, http.StatusBadRequest) {
		return err // 400 is a cloud without extra routes
	}
	attached, err := Interfaces(ctx, c, id, "")
	if err != nil {
		return err
	}
	for _, port := range attached {
		if err := routers.RemoveInterface(ctx, c.Network, id, routers.RemoveInterfaceOpts{PortID: port}).Err; err != nil && !cloud.IsNotFound(err) {
			return err
		}
	}
	return nil
}

func revoke(ctx context.Context, c *cloud.Cloud, imageID string) error {
	data, err := imagedata.Download(ctx, c.Image, imageID).Extract()
	if err != nil {
		return err
	}
	defer data.Close()
	token, err := io.ReadAll(io.LimitReader(data, maxTokenSize))
	if err != nil {
		return err
	}
	if err := c.Revoke(ctx, string(token)); err != nil {
		return fmt.Errorf("revoking the token that it holds: %w", err)
	}
	return nil
}

// awaitServer returns Nova's 404. Until then the server holds its port and its volume.
func awaitServer(ctx context.Context, c *cloud.Cloud, id string) error {
	for start := time.Now(); ; {
		server, err := servers.Get(ctx, c.Compute, id).Extract()
		switch {
		case err != nil:
			return err
		case server.Status == "SOFT_DELETED":
			// It would keep its resources, and could be restored, until the cloud reclaims it.
			if err := servers.ForceDelete(ctx, c.Compute, id).Err; err != nil {
				return err
			}
		case time.Since(start) > serverPatience:
			return fmt.Errorf("it is still %s after %s", server.Status, serverPatience)
		}
		if err := pause.For(ctx, 500*time.Millisecond); err != nil {
			return err
		}
	}
}
