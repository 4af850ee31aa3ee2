package assemble

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// downloadTimeout allows the largest program about 50 kB/s, and ends a stall.
const downloadTimeout = 30 * time.Minute

// download fetches programs from their makers.
func download(ctx context.Context, jobs []job, scratch string) error {
	for _, j := range jobs {
		published, path := j.Downloads[platformOf(j.Pin)], j.programPath(scratch)
		zipped := strings.HasSuffix(published.URL, ".zip")
		if zipped {
			path += ".zip"
		}
		if err := fetchURL(ctx, published.URL, path); err != nil {
			return fmt.Errorf("downloading %s: %w; check the network, or put micromamba on PATH to use conda-forge", published.URL, err)
		}
		if err := checkPinned(path, published.SHA256); err != nil {
			return fmt.Errorf("%s: %w; check for a proxy that alters downloads, and try again", published.URL, err)
		}
		if zipped {
			if err := j.unzip(path, scratch); err != nil {
				return err
			}
		}
	}
	return nil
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
