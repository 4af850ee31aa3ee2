// Command tools puts OpenTofu and the providers of platforms into the cache, for a run with no network.
// With -validate it also checks their modules in data/terraform.
//
//	go run ./hack/tools [-validate] aws libvirt openstack
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/platform/libvirt"
	"github.com/installer/installer/pkg/release"
	"github.com/installer/installer/pkg/terraform"
)

func main() {
	// OpenTofu validates the modules against this program, as it applies them against the installer.
	if terraform.StartedAs("libvirt") {
		if err := libvirt.ServeProvider(context.Background()); err != nil {
			logrus.Fatal(err)
		}
		return
	}
	validate := flag.Bool("validate", false, "check the format of each platform's modules, and validate them")
	flag.Parse()
	if flag.NArg() == 0 {
		fmt.Fprintln(os.Stderr, "usage: tools [-validate] <platform>...")
		os.Exit(2)
	}
	if err := run(flag.Args(), *validate); err != nil {
		fmt.Fprintln(os.Stderr, "tools:", err)
		os.Exit(1)
	}
}

func run(platforms []string, validate bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	log := logrus.New()
	log.SetFormatter(&logrus.TextFormatter{DisableTimestamp: true})
	for _, platform := range platforms {
		tools, err := release.OpenTofu(ctx, log, platform)
		if err != nil {
			return err
		}
		if !validate {
			continue
		}
		for _, name := range []string{"cluster", "bootstrap"} {
			module := filepath.Join("data", "terraform", platform, name)
			if err := terraform.Validate(ctx, tools, os.DirFS(module)); err != nil {
				return fmt.Errorf("%s:\n%w", module, err)
			}
		}
	}
	return nil
}
