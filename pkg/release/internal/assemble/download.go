package assemble

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/installer/installer/internal/lock"
)

// downloadTimeout allows the largest program about 50 kB/s, and ends a stall.
const downloadTimeout = 30 * time.Minute

// download fetches programs from their makers.
func download(ctx context.Context, jobs []job, scratch string) error {
	for _, j := range jobs {
		published, path := j.Downloads[platformOf(j.Pin)], j.programPath(scratch)
		unpack := map[string]func(path, scratch string) error{".zip": j.unzip, ".gz": j.untar}[filepath.Ext(published.URL)]
		if unpack != nil {
			path += ".archive"
		}
		sum, err := publishedSum(ctx, published, path+".sums")
		if err == nil {
			err = fetchURL(ctx, published.URL, path)
		}
		if err != nil {
			return fmt.Errorf("downloading %s: %w; check the network, or put micromamba on PATH to use conda-forge", published.URL, err)
		}
		if err := checkPinned(path, sum); err != nil {
			return fmt.Errorf("%s: %w; check for a proxy that alters downloads, and try again", published.URL, err)
		}
		if unpack != nil {
			if err := unpack(path, scratch); err != nil {
				return err
			}
		}
	}
	return nil
}

func publishedSum(ctx context.Context, published lock.Download, scratchFile string) (string, error) {
	if published.Sums == "" {
		return published.SHA256, nil
	}
	if err := fetchURL(ctx, published.Sums, scratchFile); err != nil {
		return "", err
	}
	sums, err := os.ReadFile(scratchFile)
	for line := range strings.Lines(string(sums)) {
		if fields := strings.Fields(line); len(fields) == 1 || len(fields) == 2 && strings.HasSuffix(published.URL, "/"+fields[1]) {
			return fields[0], nil
		}
	}
	return "", cmp.Or(err, fmt.Errorf("%s has no digest for it", published.Sums))
}

// untar takes the job's program out of a compressed tar archive.
func (j job) untar(path, scratch string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	plain, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	for archive := tar.NewReader(plain); ; {
		header, err := archive.Next()
		if err != nil {
			return fmt.Errorf("looking for %s in its archive: %w", j.Name, err)
		}
		if header.Name == j.Name {
			return save(j.programPath(scratch), archive)
		}
	}
}

func fetchURL(ctx context.Context, url, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: downloadTimeout}).Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %s", response.Status)
	}
	return save(path, response.Body)
}

func save(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
