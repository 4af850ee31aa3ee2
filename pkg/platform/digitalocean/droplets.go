package digitalocean

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"os"
	"slices"

	"github.com/digitalocean/godo"
	"golang.org/x/crypto/ssh"

	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/digitalocean/internal/account"
)

const (
	maxUserData = 64 << 10
	// atOnce is how many droplets an account may be creating.
	atOnce = 10
)

// makeDroplets returns when all are running. The bootstrap machine is in api-int before another machine can find that name missing, and cache that.
func (l *layout) makeDroplets(ctx context.Context) error {
	missing := l.missing()
	first := slices.IndexFunc(missing, func(d droplet) bool { return d.role() == account.Bootstrap }) + 1
	for _, batch := range append([][]droplet{missing[:first]}, slices.Collect(slices.Chunk(missing[first:], atOnce))...) {
		for _, d := range batch {
			if err := l.createDroplet(ctx, d, l.images[d.Image]); err != nil {
				return fmt.Errorf("creating the droplet %s: %w", d.name, err)
			}
		}
		if err := l.awaitDroplets(ctx); err != nil {
			return err
		}
		if err := l.nameMasters(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (l *layout) createDroplet(ctx context.Context, d droplet, image godo.Image) error {
	userData, err := l.userData(d)
	if err != nil {
		return err
	}
	if err := l.makeKey(ctx); err != nil {
		return err
	}
	request := godo.DropletCreateRequest{
		Name: d.name, Region: l.settings.Region, Size: d.Size, Image: godo.DropletCreateImage{ID: image.ID}, VPCUUID: l.vpcID(),
		SSHKeys: []godo.DropletCreateSSHKey{{ID: l.found.Keys[0].ID}}, UserData: string(userData), WithDropletAgent: new(false),
		Tags: append([]string{l.marks.Tag(account.Node), l.marks.Tag(d.role())}, l.settings.Tags...),
	}
	l.log.Infof("Creating the droplet %s", d.name)
	made, err := account.Create(ctx,
		func() (*godo.Droplet, *godo.Response, error) { return l.api.Droplets.Create(ctx, &request) },
		// It may not have its tags yet, but its name has the infra ID.
		func() ([]godo.Droplet, error) {
			named, _, err := l.api.Droplets.ListByName(ctx, d.name, nil)
			return named, err
		},
		func(made godo.Droplet) bool { return made.Name == d.name })
	l.found.Droplets = append(l.found.Droplets, made)
	return err
}

// awaitDroplets returns when each has its addresses.
func (l *layout) awaitDroplets(ctx context.Context) error {
	for n, d := range l.found.Droplets {
		if slices.ContainsFunc(l.found.Droplets[:n], func(other godo.Droplet) bool { return other.Name == d.Name }) {
			return fmt.Errorf("two droplets are called %s; delete the one that is no Node of the cluster", d.Name)
		} else if d.Status != "new" {
			continue
		}
		err := account.Await(ctx, "the droplet "+d.Name, func() (bool, error) {
			now, _, err := l.api.Droplets.Get(ctx, d.ID)
			if err != nil {
				return false, err
			}
			l.found.Droplets[n] = *now
			return now.Status != "new", nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// makeKey satisfies DigitalOcean, which boots no custom image without an SSH key. No one has its private half.
func (l *layout) makeKey(ctx context.Context) error {
	if len(l.found.Keys) > 0 {
		return nil
	}
	public, _, _ := ed25519.GenerateKey(nil) // crypto/rand does not fail
	key, err := ssh.NewPublicKey(public)
	if err != nil {
		return err
	}
	request := godo.KeyCreateRequest{Name: l.marks.Name(), PublicKey: string(ssh.MarshalAuthorizedKey(key))}
	made, err := account.Create(ctx,
		func() (*godo.Key, *godo.Response, error) { return l.api.Keys.Create(ctx, &request) },
		func() ([]godo.Key, error) { return account.All(ctx, l.api.Keys.List) },
		func(k godo.Key) bool { return k.Name == request.Name })
	l.found.Keys = append(l.found.Keys, made)
	return err
}

// userData names the machine, which a custom image need not learn from DigitalOcean.
func (l *layout) userData(d droplet) (userData []byte, err error) {
	guest := ignition.Guest{Hostname: d.name, Attributes: "SIZE=" + d.Size + "\n"}
	if d.role() == account.Bootstrap {
		guest = ignition.Guest{Hostname: d.name}
		guest.Role, guest.Delivery, err = l.bootstrapConfig()
	} else {
		guest.Role, err = os.ReadFile(platform.IgnitionFile(l.Dir, d.pool))
	}
	if err != nil {
		return nil, err
	}
	if userData, err = guest.Render(); len(userData) > maxUserData {
		return nil, fmt.Errorf("%s.ign comes to %d bytes of user data, and DigitalOcean takes %d; host what you added, and merge it by its URL", d.pool, len(userData), maxUserData)
	}
	return userData, err
}
