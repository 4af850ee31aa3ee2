package graph

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/release"
)

var ErrOtherRelease = errors.New("this installer has another release than the cluster")

// LazyRelease opens the release when it is first needed, since that may mean assembling it.
type LazyRelease struct {
	Options release.Options
	once    sync.Once
	opened  *release.Release
	err     error
}

func (l *LazyRelease) Open(ctx context.Context) (*release.Release, error) {
	l.once.Do(func() { l.opened, l.err = release.Open(ctx, l.Options) })
	return l.opened, l.err
}

// OpenAs opens the release if it is the one on record.
func (l *LazyRelease) OpenAs(ctx context.Context, recorded api.Release) (*release.Release, error) {
	opened, err := l.Open(ctx)
	if err != nil {
		return nil, err
	}
	return opened, CompareReleases(recorded, opened.Manifest())
}

// CompareReleases returns an ErrOtherRelease unless the two differ only in which add-ons they have.
func CompareReleases(recorded, own api.Release) error {
	var differing []string
	for _, component := range slices.Concat(recorded.Components, own.Components) {
		was, had := recorded.Component(component.Name)
		is, has := own.Component(component.Name)
		if was.SHA256 != is.SHA256 && (had && has || component.Addon == "") && !slices.Contains(differing, component.Name) {
			differing = append(differing, component.Name)
		}
	}
	if differing != nil {
		return fmt.Errorf("%w (they differ in %s)", ErrOtherRelease, output.Summarize(differing))
	}
	return nil
}

func (l *LazyRelease) Close() {
	if l.opened != nil {
		_ = l.opened.Close() // it was only read
	}
}
