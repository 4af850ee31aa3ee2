package local

import (
	"bufio"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/installer/installer/images"
	"github.com/installer/installer/pkg/release"
)

// imagePath is where the cache keeps the image that this binary defines.
func imagePath() (string, error) {
	digest := sha256.New()
	err := fs.WalkDir(images.Node, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := images.Node.ReadFile(path)
		fmt.Fprintf(digest, "%s %d\n%s", path, len(content), content)
		return err
	})
	if err != nil {
		return "", err
	}
	cache, err := release.CacheDir()
	return filepath.Join(cache, "node-images", fmt.Sprintf("%x", digest.Sum(nil)[:8])), err
}

// NodeImage returns the folder that holds the machines' root file system,
// and builds it if the cache lacks it. That needs root and Debian's packages.
func (p *Platform) NodeImage(ctx context.Context) (string, error) {
	path, err := imagePath()
	if err != nil || exists(path) {
		return path, err
	}
	// Others must not reach the image's setuid programs, which get no updates.
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, time.Second); err != nil {
		return "", err
	}
	defer lock.Close()
	if exists(path) {
		return path, nil
	}

	p.log.Info("Building the node image; this happens once")
	work := path + ".partial"
	if err := os.RemoveAll(work); err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	if err := os.CopyFS(work, images.Node); err != nil {
		return "", err
	}
	if err := p.runImageBuild(ctx, work); err != nil {
		return "", fmt.Errorf("building the node image: %w", err)
	}
	// On disk before it has its name, or a power cut leaves a broken image in the cache.
	if err := syncFileSystem(work); err != nil {
		return "", err
	}
	return path, os.Rename(filepath.Join(work, "rootfs"), path)
}

func (p *Platform) runImageBuild(ctx context.Context, work string) error {
	build := exec.CommandContext(ctx, "sh", "-c", "umask 022; exec sh node/build.sh rootfs 2>&1")
	build.Dir = work
	// In namespaces of its own, the build leaves no process and no mount behind, however it ends.
	build.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID, Unshareflags: unix.CLONE_NEWNS, Pdeathsig: unix.SIGKILL}
	output, err := build.StdoutPipe()
	if err != nil {
		return err
	}
	if err := build.Start(); err != nil {
		return err
	}
	var lines []string
	for scanner := bufio.NewScanner(output); scanner.Scan(); {
		lines = append(lines, scanner.Text())
		if step, ok := strings.CutPrefix(scanner.Text(), "I: "); ok && strings.HasSuffix(step, "...") {
			p.log.Infof("Node image: %s", step)
		} else {
			p.log.Debug(scanner.Text())
		}
	}
	if err := build.Wait(); err != nil {
		return fmt.Errorf("%w:\n%s", err, lastLines(lines, 10))
	}
	return nil
}

func syncFileSystem(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return unix.Syncfs(int(dir.Fd()))
}

func lastLines(lines []string, n int) string {
	return strings.Join(lines[max(len(lines)-n, 0):], "\n")
}
