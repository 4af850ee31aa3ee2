package platform

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/installer/installer/pkg/api"
)

// Uploads are what a platform with api.Site.StagesRelease puts where the
// bootstrap machine can fetch it. ignition.Stub tells the machine where that is.
type Uploads struct {
	Config, Agent, Bundle Upload
}

// Upload is a file on disk. Its path and content are the same at every run for one cluster.
type Upload struct {
	Name, Path string
	Size       int64
	SHA256     string
}

// Uploads writes the release's two files into the work folder, and describes them and bootstrap.ign.
func (c Cluster) Uploads() (u Uploads, err error) {
	if u.Config, err = describe(IgnitionFile(c.Dir, api.BootstrapPool)); err != nil {
		return u, err
	}
	if u.Agent, err = c.writeUpload(api.AgentComponent, c.Release.WriteAgent); err != nil {
		return u, err
	}
	u.Bundle, err = c.writeUpload("release.tar", c.Release.WriteBundle)
	return u, err
}

func (c Cluster) writeUpload(name string, write func(io.Writer) error) (Upload, error) {
	path := filepath.Join(c.Dir, api.WorkFolder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return Upload{}, err
	}
	file, err := os.Create(path)
	if err != nil {
		return Upload{}, err
	}
	if err := errors.Join(write(file), file.Close()); err != nil {
		return Upload{}, err
	}
	return describe(path)
}

func describe(path string) (Upload, error) {
	file, err := os.Open(path)
	if err != nil {
		return Upload{}, err
	}
	defer file.Close()
	digest := sha256.New()
	size, err := io.Copy(digest, file)
	return Upload{Name: filepath.Base(path), Path: path, Size: size, SHA256: hex.EncodeToString(digest.Sum(nil))}, err
}
