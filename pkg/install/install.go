// Package install has a method for each command: it creates, waits for, shows and destroys
// the cluster of one directory. Each use case is a package in internal/.
package install

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/create"
	"github.com/installer/installer/pkg/install/internal/wait"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
)

// Options are what an Installer is made from.
type Options struct {
	Dir       string
	Log       *Log
	Platforms []platform.Platform
	// Getenv reads the environment.
	Getenv func(name string) string
	// Wizard asks for an install-config. It is nil when there is no one to ask.
	Wizard func(ctx context.Context) ([]byte, error)
	// Timeout limits a command that waits. Zero gives each wait its own default.
	Timeout time.Duration
}

// Installer runs one command in one install directory.
type Installer struct {
	env     *command.Env
	waiter  *wait.Waiter
	creator *create.Runner
}

// New returns an Installer, and touches nothing.
func New(o Options) (*Installer, error) {
	path, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; give --dir the directory that holds %s", path, installconfig.FileName)
	}
	dir := asset.Dir{Path: path, Owner: sudoUser(o.Getenv)}
	env := &command.Env{
		Dir: dir, Log: o.Log, Platforms: o.Platforms, Getenv: o.Getenv, Timeout: o.Timeout, Started: time.Now(),
		StartLog: func() error { return o.Log.copyTo(dir) }, Terminal: o.Log.liveTerminal,
	}
	waiter := wait.New(env)
	return &Installer{env: env, waiter: waiter, creator: create.NewRunner(env, waiter, o.Wizard)}, nil
}

func sudoUser(getenv func(string) string) *asset.Owner {
	uid, uidErr := strconv.Atoi(getenv("SUDO_UID"))
	gid, gidErr := strconv.Atoi(getenv("SUDO_GID"))
	if os.Geteuid() != 0 || uidErr != nil || gidErr != nil {
		return nil
	}
	return &asset.Owner{UID: uid, GID: gid}
}

// Format is a form of output for programs. The empty one is for people.
type Format string

// The formats.
const (
	JSON Format = "json"
	YAML Format = "yaml"
)
