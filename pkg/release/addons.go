package release

import (
	"context"
	"io"
	"slices"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/release/internal/lock"
)

func (o Options) wants(addon string) bool { return addon == "" || slices.Contains(o.Addons, addon) }

// fit drops the add-ons that are off, so that they cost no time, and takes from the cache those that were not packed.
func (r *Release) fit(ctx context.Context, o Options) error {
	r.manifest.Components = slices.DeleteFunc(r.manifest.Components, func(c api.Component) bool { return !o.wants(c.Addon) })
	lacking := func(pin lock.Pin) bool {
		_, has := r.manifest.Component(pin.Name)
		return !has && o.wants(pin.Addon)
	}
	if !slices.ContainsFunc(lock.Embedded().Components, lacking) {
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
