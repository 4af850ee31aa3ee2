package ignition

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"path"
	"sync"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// Bootstrap writes bootstrap.ign. Where nothing hosts the release, it streams
// each component from open into the config.
func Bootstrap(w io.Writer, c Cluster, open func(component string) (io.ReadCloser, error)) error {
	pools, err := Pools(c)
	if err != nil {
		return err
	}
	return bootstrap(w, c, api.BootstrapConfig{Pools: pools, Manifests: c.Manifests}, open)
}

// RestoringBootstrap is Bootstrap for a cluster that has lost every master. It serves the masters' config
// against a new token, since the one in master.ign may have been seen by anyone.
func RestoringBootstrap(w io.Writer, c Cluster, token string, open func(component string) (io.ReadCloser, error)) error {
	pools, err := Pools(c)
	if err != nil {
		return err
	}
	pools[0].TokenHash = api.HashToken(token)
	return bootstrap(w, c, api.BootstrapConfig{Pools: pools}, open)
}

func bootstrap(w io.Writer, c Cluster, work api.BootstrapConfig, open func(component string) (io.ReadCloser, error)) error {
	b := machine(c, Pool{Name: api.BootstrapPool}, c.Site.ReleaseURL)
	jsonFile(b, api.BootstrapConfigFile, work)
	authorities(b, c, pki.APIClients, pki.Etcd)
	b.file(api.ConfigServerPairFile, secret, c.ConfigServer.PEM())

	// The config is encoded with a stand-in for each component, so that no component is ever in memory.
	var inline []api.Component
	if c.Site.ReleaseURL == "" && !c.Site.StagesRelease {
		inline = c.Release.For(api.ForNodes, api.ForMasters)
	}
	for _, component := range inline {
		b.source(path.Join(api.ReleaseDir, component.File), public, standIn(component))
	}
	rest, err := b.encode()
	if err != nil {
		return err
	}
	for _, component := range inline {
		var before []byte
		before, rest, _ = bytes.Cut(rest, []byte(*standIn(component)))
		if _, err := fmt.Fprintf(w, "%s%s", before, dataURLPrefix); err != nil {
			return err
		}
		if err := writeBase64(w, component.Name, open); err != nil {
			return err
		}
	}
	_, err = w.Write(rest)
	return err
}

func standIn(component api.Component) *string {
	url := "data:,component-" + component.SHA256
	return &url
}

func writeBase64(w io.Writer, component string, open func(string) (io.ReadCloser, error)) error {
	content, err := open(component)
	if err != nil {
		return err
	}
	defer content.Close()
	// One core checks and encodes a chunk while another writes the last.
	const chunk = 256 << 10
	encoded, sink := io.Pipe()
	var encoding sync.WaitGroup
	defer encoding.Wait()
	defer encoded.Close()
	encoding.Go(func() {
		buffered := bufio.NewWriterSize(sink, chunk)
		encoder := base64.NewEncoder(base64.StdEncoding, buffered)
		_, err := io.Copy(encoder, content)
		sink.CloseWithError(errors.Join(err, encoder.Close(), buffered.Flush()))
	})
	_, err = io.CopyBuffer(w, encoded, make([]byte, chunk))
	return err
}
