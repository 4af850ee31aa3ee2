package components

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/api"
)

// FetchBundle takes the stored files that are missing from a tar archive, for as long as it takes.
// With none missing it opens nothing, so a reboot does not need an archive whose URL has expired.
func (s Store) FetchBundle(ctx context.Context, components []api.Component, open func(context.Context) (io.ReadCloser, error)) error {
	return loop.Until(ctx, s.Log, "Fetching the release", func(ctx context.Context) error {
		missing := s.Missing(components)
		if len(missing) == 0 {
			return nil
		}
		body, err := open(ctx)
		if err != nil {
			return err
		}
		defer body.Close()
		return s.extract(tar.NewReader(body), missing)
	})
}

func (s Store) extract(archive *tar.Reader, missing []api.Component) error {
	for len(missing) > 0 {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("the bundle lacks %s", missing[0].File)
		} else if err != nil {
			return err
		}
		n := slices.IndexFunc(missing, func(c api.Component) bool { return c.File == header.Name })
		if n < 0 {
			continue
		}
		if err := s.Put(missing[n], archive); err != nil {
			return err
		}
		missing = slices.Delete(missing, n, n+1)
	}
	return nil
}
