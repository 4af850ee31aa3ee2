package create

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/installer/installer/internal/input"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/release"
)

// exportRelease writes the files that the user hosts for a platform that cannot.
func (c *creation) exportRelease(ctx context.Context) error {
	site := c.Site.Value()
	if _, provisions := c.Provisioner(); provisions || site.ReleaseURL == "" {
		return nil
	}
	opened, err := c.Outside.Release.Open(ctx)
	if err != nil {
		return err
	}
	if err := checkExported(c.Dir.Join(graph.ReleaseFolder + "/" + release.ManifestFile)); err != nil {
		return fmt.Errorf("%s/ is needed for the release, but holds something else; move it away: %w", graph.ReleaseFolder, err)
	}
	if err := c.Dir.MkdirAll(graph.ReleaseFolder); err != nil {
		return err
	}
	if err := opened.Export(ctx, c.Dir.Join(graph.ReleaseFolder)); err != nil {
		return err
	}
	names, err := c.Dir.List(graph.ReleaseFolder)
	for _, name := range names {
		err = errors.Join(err, c.Dir.Give(name))
	}
	if err == nil {
		c.Log.Infof("Before you boot the machines, serve the files of %s at platform.%s.releaseURL", c.Dir.Join(graph.ReleaseFolder), site.Platform)
	}
	return err
}

// checkExported fails for a manifest that no export wrote. It passes one that was cut, which is written again.
func checkExported(path string) error {
	text, err := input.ReadFile(path, input.MaxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var earlier api.Release
	err = json.NewDecoder(bytes.NewReader(text)).Decode(&earlier)
	if _, ours := earlier.Component(api.AgentComponent); ours || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return fmt.Errorf("its %s lists no %s", release.ManifestFile, api.AgentComponent)
}

func (c *creation) announceNetwork() {
	writer, ok := c.Outside.Platform.(platform.NetworkWriter)
	if !ok {
		return
	}
	c.Log.Infof("The DNS records and the HAProxy config that the cluster needs are in %s", c.Dir.Join(platform.NetworkFolder))
	if _, unset, _ := writer.NetworkFiles(&c.Outside.Config); unset != nil {
		c.Log.Infof("They have placeholders; fill those in, or set %s", strings.Join(unset, " and "))
	}
}
