package assemble

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"io/fs"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/installer/installer/internal/lock"
)

// writeImage writes an OCI archive of an image that holds only the program, and any files of its page.
// Its layer is not compressed, because the whole archive will be, and it holds
// no times, so the same program gives the same bytes.
func writeImage(w io.Writer, pin lock.Pin, program *os.File, page fs.FS) error {
	archive := imageArchive{tar.NewWriter(w)}
	layer, err := archive.addBlob(types.OCIUncompressedLayer, func(w io.Writer) error {
		return writeLayer(w, pin.Name, program, page)
	})
	if err != nil {
		return err
	}
	config, err := archive.addBlob(types.OCIConfigJSON, encode(v1.ConfigFile{
		OS:           nodeOS,
		Architecture: nodeArch,
		RootFS:       v1.RootFS{Type: "layers", DiffIDs: []v1.Hash{layer.Digest}},
		Config:       v1.Config{Entrypoint: []string{"/" + pin.Name}, User: pin.User, WorkingDir: "/"},
	}))
	if err != nil {
		return err
	}
	manifest, err := archive.addBlob(types.OCIManifestSchema1, encode(v1.Manifest{
		SchemaVersion: 2,
		MediaType:     types.OCIManifestSchema1,
		Config:        config,
		Layers:        []v1.Descriptor{layer},
	}))
	if err != nil {
		return err
	}
	manifest.Platform = &v1.Platform{OS: nodeOS, Architecture: nodeArch}
	manifest.Annotations = map[string]string{
		"io.containerd.image.name":          pin.Component().Image,
		"org.opencontainers.image.ref.name": pin.Version,
	}
	index, err := json.Marshal(v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: []v1.Descriptor{manifest}})
	if err != nil {
		return err
	}
	if err := archive.addText("index.json", string(index)); err != nil {
		return err
	}
	if err := archive.addText("oci-layout", `{"imageLayoutVersion":"1.0.0"}`); err != nil {
		return err
	}
	return archive.Close()
}

func writeLayer(w io.Writer, name string, program *os.File, page fs.FS) error {
	info, err := program.Stat()
	if err != nil {
		return err
	}
	layer := tar.NewWriter(w)
	if err := layer.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: info.Size()}); err != nil {
		return err
	}
	if _, err := io.Copy(layer, io.NewSectionReader(program, 0, info.Size())); err != nil {
		return err
	}
	if page != nil {
		if err := addFiles(layer, page); err != nil {
			return err
		}
	}
	return layer.Close()
}

// addFiles is tar.Writer.AddFS without the times and owners.
func addFiles(layer *tar.Writer, files fs.FS) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		if err := layer.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}); err != nil {
			return err
		}
		_, err = layer.Write(content)
		return err
	})
}

func encode[T v1.ConfigFile | v1.Manifest](document T) func(io.Writer) error {
	return func(w io.Writer) error { return json.NewEncoder(w).Encode(document) }
}

type imageArchive struct{ *tar.Writer }

// addBlob calls write twice, since a blob's header names its digest and size.
func (a imageArchive) addBlob(mediaType types.MediaType, write func(io.Writer) error) (v1.Descriptor, error) {
	hash, size := sha256.New(), byteCount(0)
	if err := write(io.MultiWriter(hash, &size)); err != nil {
		return v1.Descriptor{}, err
	}
	digest := v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(hash.Sum(nil))}
	if err := a.WriteHeader(&tar.Header{Name: "blobs/sha256/" + digest.Hex, Mode: 0o644, Size: int64(size)}); err != nil {
		return v1.Descriptor{}, err
	}
	return v1.Descriptor{MediaType: mediaType, Digest: digest, Size: int64(size)}, write(a)
}

func (a imageArchive) addText(name, text string) error {
	if err := a.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(text))}); err != nil {
		return err
	}
	_, err := io.WriteString(a, text)
	return err
}

type byteCount int64

func (c *byteCount) Write(p []byte) (int, error) {
	*c += byteCount(len(p))
	return len(p), nil
}
