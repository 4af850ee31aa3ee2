package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/release"
)

var errOtherRelease = errors.New("this installer has another release than the one that the cluster was made with")

// lazyRelease opens the release when it is first needed, since that may mean assembling it.
type lazyRelease struct {
	options release.Options
	once    sync.Once
	opened  *release.Release
	err     error
}

func (l *lazyRelease) open(ctx context.Context) (*release.Release, error) {
	l.once.Do(func() { l.opened, l.err = release.Open(ctx, l.options) })
	return l.opened, l.err
}

// openAs opens the release if it is the one on record.
func (l *lazyRelease) openAs(ctx context.Context, recorded api.Release) (*release.Release, error) {
	opened, err := l.open(ctx)
	if err != nil {
		return nil, err
	}
	var differing []string
	own := opened.Manifest()
	for _, component := range slices.Concat(recorded.Components, own.Components) {
		was, _ := recorded.Component(component.Name)
		is, _ := own.Component(component.Name)
		if was.SHA256 != is.SHA256 && !slices.Contains(differing, component.Name) {
			differing = append(differing, component.Name)
		}
	}
	if differing != nil {
		return nil, fmt.Errorf("%w (they differ in %s), so it changes nothing there", errOtherRelease, summarize(differing))
	}
	return opened, nil
}

func (l *lazyRelease) close() {
	if l.opened != nil {
		_ = l.opened.Close() // it was only read
	}
}

// exportRelease writes the files that the user hosts for a platform that cannot.
func (c *creation) exportRelease(ctx context.Context) error {
	site := c.site.Value()
	if _, provisions := c.provisioner(); provisions || site.ReleaseURL == "" {
		return nil
	}
	opened, err := c.outside.release.open(ctx)
	if err != nil {
		return err
	}
	if c.dir.Has(releaseFolder + "/" + release.ManifestFile) {
		earlier, err := release.Open(ctx, release.Options{Log: c.log, Override: c.dir.Join(releaseFolder)})
		if err != nil {
			return fmt.Errorf("%s/ is needed for the release, but holds something else; move it away: %w", releaseFolder, err)
		}
		_ = earlier.Close() // it was only read
	}
	if err := c.dir.MkdirAll(releaseFolder); err != nil {
		return err
	}
	if err := opened.Export(ctx, c.dir.Join(releaseFolder)); err != nil {
		return err
	}
	names, err := c.dir.List(releaseFolder)
	for _, name := range names {
		err = errors.Join(err, c.dir.Give(name))
	}
	if err == nil {
		c.log.Infof("Before you boot the machines, serve the files of %s at platform.%s.releaseURL", c.dir.Join(releaseFolder), site.Platform)
	}
	return err
}
