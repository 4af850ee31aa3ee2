package local

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"path"
	"slices"
)

// copyArchive writes an image archive without its compression, and returns the names of its images.
func copyArchive(to io.Writer, from io.Reader) (names []string, err error) {
	buffered := bufio.NewReader(from)
	from = buffered
	if start, _ := buffered.Peek(2); bytes.Equal(start, []byte{0x1f, 0x8b}) {
		if from, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	from = io.TeeReader(from, to)
	var docker []struct{ RepoTags []string }
	var oci struct {
		Manifests []struct{ Annotations map[string]string }
	}
	for files := tar.NewReader(from); ; {
		file, err := files.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err == nil && path.Clean(file.Name) == "manifest.json" {
			err = json.NewDecoder(files).Decode(&docker)
		} else if err == nil && path.Clean(file.Name) == "index.json" {
			err = json.NewDecoder(files).Decode(&oci)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, image := range oci.Manifests {
		names = append(names, cmp.Or(image.Annotations["io.containerd.image.name"], image.Annotations["org.opencontainers.image.ref.name"]))
	}
	if oci.Manifests == nil {
		for _, image := range docker {
			names = append(names, image.RepoTags...)
		}
	}
	if docker == nil && oci.Manifests == nil {
		return nil, errors.New("it has no manifest.json or index.json")
	}
	_, err = io.Copy(io.Discard, from)
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" }), err
}
