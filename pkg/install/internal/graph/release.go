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

var ErrOtherRelease = errors.New("this installer has another release than the one that the cluster was made with")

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
		return nil, fmt.Errorf("%w (they differ in %s), so it changes nothing there", ErrOtherRelease, output.Summarize(differing))
	}
	return opened, nil
}

func (l *LazyRelease) Close() {
	if l.opened != nil {
		_ = l.opened.Close() // it was only read
	}
}
