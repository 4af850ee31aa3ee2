// Command pack assembles the release and appends it to an installer:
//
//	go run ./hack/pack -o bin/openshift-install <plain installer> <cluster-agent>
package main

import (
	"archive/zip"
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/release"
)

func main() {
	output := flag.String("o", "", "the packed installer to write")
	addons := flag.String("addons", "", "the add-ons to pack, separated by spaces")
	minor := flag.String("kubernetes", "", "the Kubernetes minor to pack (default: that of the lock file)")
	small := flag.Bool("small", false, "compress as far as possible, which takes minutes")
	flag.Parse()
	if *output == "" || flag.NArg() != 2 {
		fmt.Fprintln(os.Stderr, "usage: pack -o <packed installer> <plain installer> <cluster-agent>")
		os.Exit(2)
	}
	log := logrus.New()
	log.SetFormatter(&logrus.TextFormatter{DisableTimestamp: true})
	if err := run(*output, flag.Arg(0), *small, release.Options{Log: log, Agent: flag.Arg(1), Addons: strings.Fields(*addons), Minor: *minor}); err != nil {
		fmt.Fprintln(os.Stderr, "pack:", err)
		os.Exit(1)
	}
}

func run(output, installer string, small bool, o release.Options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := checkInstaller(installer); err != nil {
		return err
	}
	r, err := release.Open(ctx, o)
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	if small {
		o.Log.Info("Compressing the release again, which takes some minutes")
		return packSmall(ctx, output, installer, r)
	}
	return pack(output, installer, r, zip.Store)
}
