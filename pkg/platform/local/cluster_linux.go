package local

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/installer/installer/internal/container"
	"github.com/installer/installer/pkg/api"
)

// stateRoot has a folder for each cluster, named by its infra ID. It is the same
// for every user and directory, so that metadata.json alone finds a cluster.
const stateRoot = "/var/lib/openshift-install"

var errNotRoot = errors.New("platform local needs root, for containers, mounts and network links: run the command again with sudo")

// cluster names what a cluster owns on the host. Later releases destroy by these names.
type cluster struct {
	infraID string
	dir     string
}

func openCluster(metadata api.Metadata) (cluster, error) {
	if os.Geteuid() != 0 {
		return cluster{}, errNotRoot
	}
	if problems := validation.IsDNS1123Label(metadata.InfraID); len(problems) > 0 {
		return cluster{}, fmt.Errorf("%q is no infra ID: %s", metadata.InfraID, strings.Join(problems, "; "))
	}
	return cluster{infraID: metadata.InfraID, dir: filepath.Join(stateRoot, metadata.InfraID)}, nil
}

// mark is the comment on the cluster's firewall rules.
func (c cluster) mark() string { return markPrefix + c.infraID }

const markPrefix = "openshift-install-"

// bridge is a digest, because a link's name has room for 15 characters.
func (c cluster) bridge() string {
	sum := sha256.Sum256([]byte(c.infraID))
	return fmt.Sprintf("oi%x", sum[:4])
}

func (c cluster) path(elem ...string) string {
	return filepath.Join(append([]string{c.dir}, elem...)...)
}

// bootstrapGone is the file that keeps a destroyed bootstrap machine from coming back.
func (c cluster) bootstrapGone() string { return c.path("bootstrap-destroyed") }

func (c cluster) group() container.Group { return container.Group(c.dir) }

func (c cluster) machine(name string) container.Machine { return c.group().Machine(name) }

func (c cluster) gateway() container.Machine   { return c.machine(c.infraID + "-gateway") }
func (c cluster) bootstrap() container.Machine { return c.machine(c.infraID + "-bootstrap") }

// nodes lists the masters and workers that exist, even in part.
func (c cluster) nodes() ([]container.Machine, error) {
	all, err := c.group().Machines()
	return slices.DeleteFunc(all, func(m container.Machine) bool { return m == c.gateway() || m == c.bootstrap() }), err
}

// hasBootstrap is false from the moment that the bootstrap machine's deletion begins.
func (c cluster) hasBootstrap() bool { return c.bootstrap().Configured() && !exists(c.bootstrapGone()) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
