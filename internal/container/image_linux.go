package container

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
	"github.com/sirupsen/logrus"
	"golang.org/x/sys/unix"

	"github.com/installer/installer/images"
	"github.com/installer/installer/internal/inventory"
	"github.com/installer/installer/pkg/release"
)

// Image is a root file system that a script builds once into the cache.
type Image struct {
	Name string
	// Files holds <Name>/build.sh, which gets the folder to fill and then Args.
	Files fs.FS
	Args  []string
}

// NodeImage is the root file system of machines.
var NodeImage = Image{Name: "node", Files: images.Node}

// Path is where the cache keeps the image, which may not be built yet.
// It passes over a damaged one, which must stay: a cluster may run from it.
func (i Image) Path() (string, error) {
	path, err := i.firstPath()
	for err == nil && exists(path) && !inventory.Matches(path) {
		path += againSuffix
	}
	return path, err
}

const againSuffix = "-again"

func (i Image) firstPath() (string, error) {
	digest := sha256.New()
	err := fs.WalkDir(i.Files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(i.Files, path)
		fmt.Fprintf(digest, "%s %d\n%s", path, len(content), content)
		return err
	})
	if err != nil {
		return "", err
	}
	fmt.Fprint(digest, strings.Join(i.Args, "\n"))
	cache, err := release.CacheDir()
	return filepath.Join(cache, i.Name+"-images", fmt.Sprintf("%x", digest.Sum(nil)[:8])), err
}

// Build returns the image's folder, and builds it if the cache lacks it. That needs root and Debian's packages.
func (i Image) Build(ctx context.Context, log logrus.FieldLogger) (string, error) {
	path, err := i.Path()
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

	if damaged, ok := strings.CutSuffix(path, againSuffix); ok {
		log.Warnf("The %s image in %s is damaged; `cache prune` deletes it once no cluster runs from it", i.Name, damaged)
	}
	log.Infof("Building the %s image; this happens once", i.Name)
	work := path + ".partial"
	if err := os.RemoveAll(work); err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	if err := os.CopyFS(work, i.Files); err != nil {
		return "", err
	}
	if err := i.runScript(ctx, log, work); err != nil {
		return "", fmt.Errorf("building the %s image: %w", i.Name, err)
	}
	built := filepath.Join(work, "rootfs")
	if err := inventory.Record(built); err != nil {
		return "", err
	}
	// On disk before it has its name, or a power cut leaves a broken image in the cache.
	if err := syncFileSystem(work); err != nil {
		return "", err
	}
	return path, os.Rename(built, path)
}

func (i Image) runScript(ctx context.Context, log logrus.FieldLogger, work string) error {
	args := []string{"-c", `umask 022; exec sh "$@" 2>&1`, "sh", i.Name + "/build.sh", "rootfs"}
	build := exec.CommandContext(ctx, "sh", append(args, i.Args...)...)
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
			log.Infof("The %s image: %s", i.Name, step)
		} else {
			log.Debug(scanner.Text())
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
