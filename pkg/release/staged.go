package release

import (
	"archive/tar"
	"io"
	"path"

	"github.com/installer/installer/pkg/api"
)

// WriteAgent writes cluster-agent, which a machine fetches before all else.
func (r *Release) WriteAgent(w io.Writer) error { return r.copyStored(w, api.AgentComponent) }

// WriteBundle writes a tar archive of the other stored files that machines need.
func (r *Release) WriteBundle(w io.Writer) error { return r.writeTar(w, api.AgentComponent) }

// WriteArchive is WriteBundle with cluster-agent in it.
func (r *Release) WriteArchive(w io.Writer) error { return r.writeTar(w, "") }

func (r *Release) writeTar(w io.Writer, without string) error {
	archive := tar.NewWriter(w)
	if err := r.addTo(archive, "", without); err != nil {
		return err
	}
	return archive.Close()
}

// AddTo puts what WriteArchive has into a folder of another archive.
func (r *Release) AddTo(archive *tar.Writer, folder string) error {
	return r.addTo(archive, folder, "")
}

func (r *Release) addTo(archive *tar.Writer, folder, without string) error {
	for _, c := range r.manifest.For(api.ForNodes, api.ForMasters) {
		if c.Name == without {
			continue
		}
		if err := archive.WriteHeader(&tar.Header{Name: path.Join(folder, c.File), Mode: 0o644, Size: c.Size}); err != nil {
			return err
		}
		if err := r.copyStored(archive, c.Name); err != nil {
			return err
		}
	}
	return nil
}

func (r *Release) copyStored(w io.Writer, name string) error {
	stored, err := r.Open(name)
	if err != nil {
		return err
	}
	defer stored.Close()
	_, err = io.Copy(w, stored)
	return err
}
