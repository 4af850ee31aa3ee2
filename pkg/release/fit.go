package release

import (
	"context"
	"io"
	"slices"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/internal/versions"
	"github.com/installer/installer/pkg/api"
)

func (o Options) wants(addon string) bool { return addon == "" || slices.Contains(o.Addons, addon) }

// pins lists what the release of a minor is to have.
func (o Options) pins(minor lock.Minor) (pins []lock.Pin) {
	for _, pin := range append(lock.Embedded().Pins(minor), lock.Embedded().PackedTools()...) {
		installed, _ := o.Installed.Component(pin.Name)
		if pin.Optional = installed.Version == pin.Version; o.wants(pin.Addon) {
			pins = append(pins, pin)
		}
	}
	return pins
}

// fit drops the add-ons that are off, so that they cost no time, and what is of another minor. It takes from the cache what is then missing.
func (r *Release) fit(ctx context.Context, o Options) error {
	r.manifest.Components = slices.DeleteFunc(r.manifest.Components, func(c api.Component) bool { return !o.wants(c.Addon) })
	own := versions.MinorOf(r.manifest.Version)
	if o.Override != "" || o.Minor == "" {
		o.Minor = own
	}
	minor, err := lock.Embedded().Minor(o.Minor)
	if err != nil {
		return err
	}
	pins := o.pins(minor)
	if o.Minor != own {
		r.manifest.Version = minor.Kubernetes()
		r.manifest.Components = slices.DeleteFunc(r.manifest.Components, func(c api.Component) bool {
			return slices.ContainsFunc(pins, func(pin lock.Pin) bool { return pin.Name == c.Name && pin.Version != c.Version })
		})
	}
	lacking := slices.DeleteFunc(pins, func(pin lock.Pin) bool {
		_, has := r.manifest.Component(pin.Name)
		return has
	})
	if len(lacking) == 0 {
		return nil
	}
	o.Agent = ""
	more, err := openCache(ctx, o, lacking)
	if err != nil {
		return err
	}
	r.store = extended{r.store, more}
	r.manifest.Components = append(r.manifest.Components, more.manifest.Components...)
	return nil
}

// extended is a store, and a release of what that lacks.
type extended struct {
	store
	more *Release
}

func (e extended) holder(c api.Component) store {
	if _, ok := e.more.manifest.Component(c.Name); ok {
		return e.more.store
	}
	return e.store
}

func (e extended) Open(c api.Component) (io.ReadCloser, error) { return e.holder(c).Open(c) }

func (e extended) Reject(c api.Component) string { return e.holder(c).Reject(c) }
